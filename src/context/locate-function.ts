import { compact } from "../languages/c/compact.js";
import { callName } from "../languages/c/definitions.js";
import { functionName } from "../languages/c/function-name.js";
import { remembered } from "../support/group-by.js";
import { withoutWhitespace } from "../support/text.js";
import { best } from "./includes.js";
import { type Definition, type SourceIndex, textOf } from "./source-index.js";

export interface Located {
  /** The best matches, in the order of their lines. */
  definitions: Definition[];
  /** Higher for a better match, also across revisions. */
  score: number;
}

const knownCode = new WeakMap<Definition, string>();

/** A match in the stated file beats any other. */
const IN_STATED_FILE = 2 ** 30;

/**
 * Where a function's text stands. Datasets damage whitespace and what precedes the name, so the code must be equal from
 * the name on. Of such matches, the one that also agrees furthest back is best.
 */
export function locateFunction(index: SourceIndex, { func, file }: { func: string; file?: string }): Located {
  const compacted = compact(func);
  const [code, [signature]] = [withoutWhitespace(compacted), compacted.split("{", 1)];
  const names = new Set([callName(functionName(func) ?? ""), ...(signature.match(/[\p{L}\d_$]+/gu) ?? [])]);
  const scoreOf = (definition: Definition): number => {
    const stored = remembered(knownCode, definition, () => withoutWhitespace(compact(textOf(definition))));
    const name = stored.lastIndexOf(definition.keys[0].replace(/\(.*/, ""), stored.indexOf("{"));
    let [at, storedAt] = [code.lastIndexOf(stored.slice(Math.max(0, name))), Math.max(0, name)];
    if (at < 0) return 0;
    while (storedAt > 0 && code[at - 1] === stored[storedAt - 1]) [at, storedAt] = [at - 1, storedAt - 1];
    const isStated = file !== undefined && isSamePath(file, definition.file.path);
    return Number(isStated) * IN_STATED_FILE + 2 * (stored.length - storedAt) + Number(storedAt === 0);
  };
  const matches = [...names]
    .flatMap((name) => index.defining.get(name))
    .filter((definition) => definition.kind === "function" && scoreOf(definition) > 0);
  const definitions = best(matches, scoreOf).sort((a, b) => a.start - b.start);
  return { definitions, score: definitions.length > 0 ? scoreOf(definitions[0]) : 0 };
}

/** A dataset may give only a file's name, or put its own folders before the path. */
function isSamePath(stated: string, path: string): boolean {
  return `/${path}`.endsWith(`/${stated}`) || stated.endsWith(`/${path}`);
}
