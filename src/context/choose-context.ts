import type { ContextItem } from "../data/context.js";
import { InputError } from "../support/errors.js";
import { remembered } from "../support/group-by.js";
import { lineStarts } from "../support/text.js";
import type { Relations, Uses } from "./relations.js";
import { type Definition, type IndexedFile, textOf } from "./source-index.js";

export interface ContextLimits {
  /** How many steps to go from the function. By default 1, which takes what it uses and what calls it. */
  depth?: number;
  /** The most characters of definitions that a function gets. By default 12,000. */
  contextSize?: number;
}

export const DEFAULT_LIMITS = { depth: 1, contextSize: 12_000 };

/** `isUsed` says whether any context is to be found. */
export function checkLimits(given: ContextLimits, isUsed = true): Required<ContextLimits> {
  if (!isUsed && (given.depth ?? given.contextSize) !== undefined)
    throw new InputError("--depth and --context-size say how much context to take, so they need --context.");
  const { depth = DEFAULT_LIMITS.depth, contextSize = DEFAULT_LIMITS.contextSize } = given;
  for (const [flag, value] of Object.entries({ "--depth": depth, "--context-size": contextSize })) {
    if (!Number.isInteger(value) || value < 1) throw new InputError(`${flag} takes a whole number of 1 or more.`);
  }
  return { depth, contextSize };
}

const knownLines = new WeakMap<IndexedFile, number[]>();
const lineOf = ({ file, start }: Definition) =>
  remembered(knownLines, file, () => lineStarts(file.text)).findLastIndex((offset) => offset <= start) + 1;

const compare = (a: string, b: string) => Number(a > b) - Number(a < b);

/** By nothing that an edit elsewhere would change, as it does line numbers and the order of a function's calls. */
const shortestFirst = (a: Definition, b: Definition) =>
  a.end - a.start - (b.end - b.start) ||
  compare(textOf(a), textOf(b)) ||
  compare(a.file.path, b.file.path) ||
  a.start - b.start;

export interface Chosen extends Pick<Uses, "names"> {
  items: ContextItem[];
  /** A definition did not fit. */
  isCut: boolean;
}

/**
 * A function's context, nearest first. Each step takes what is named, then what that implies, then the callers. A
 * definition is taken whole or not at all.
 */
export function chooseContext(
  relations: Relations,
  own: Definition,
  { depth, contextSize }: Required<ContextLimits>,
): Chosen {
  const items: ContextItem[] = [];
  const met = new Set<Definition>();
  let [room, isCut] = [contextSize, false];
  const take = (definitions: Definition[], ofFunction: "callee" | "caller") =>
    definitions.sort(shortestFirst).filter((definition) => {
      const { kind, name, file, start, end } = definition;
      // The function itself, the class that holds it and a macro that it defines would repeat its text.
      if (met.has(definition) || (file === own.file && start < own.end && own.start < end)) return false;
      met.add(definition);
      isCut ||= end - start > room;
      if (end - start > room) return false;
      room -= end - start;
      const relation = kind === "function" ? ofFunction : kind;
      // A slice would keep its whole file in memory.
      items.push(
        structuredClone({ relation, name, file: file.path, line: lineOf(definition), text: textOf(definition) }),
      );
      return true;
    });
  let [used, callers] = [[own], [own]];
  for (let step = 0; step < depth && used.length + callers.length > 0; step++) {
    // A macro's names were resolved where it is used.
    const uses = used.filter(({ kind }) => kind !== "macro").map((user) => relations.usesOf(user));
    const [named, implied] = [uses.flatMap(({ named }) => [...named]), uses.flatMap(({ implied }) => [...implied])];
    used = [...take(named, "callee"), ...take(implied, "callee")];
    // Once something has not fitted, a caller that cannot fit need not be found.
    callers = take(
      callers.flatMap((callee) => relations.callersOf(callee, isCut ? room : Infinity)),
      "caller",
    );
  }
  return { items, isCut, names: relations.usesOf(own).names };
}
