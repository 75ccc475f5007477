import { applyEdits, type Rewrite } from "../../rewrite.js";
import { hidesUses, localNames } from "./scopes.js";
import { parseFunction } from "./statements.js";

export const renameLocals: Rewrite = {
  name: "rename-locals",
  apply(func, choices) {
    const parsed = parseFunction(func);
    if (!parsed) return null;
    if (parsed.declarations.length === 0) return func;
    const locals = localNames(parsed);
    for (const word of choices.macroWords) locals.delete(word);
    if (locals.size === 0 || hidesUses(parsed)) return null;
    const edits = [...choices.freshNames(locals.keys())].flatMap(([old, text]) =>
      (locals.get(old) ?? []).map((at) => ({ start: parsed.tokens[at].start, end: parsed.tokens[at].end, text })),
    );
    return applyEdits(func, edits);
  },
};
