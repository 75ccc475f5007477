import { findFunctions } from "../../src/languages/c/find-functions.js";
import { C_REWRITES } from "../../src/languages/c/rewrites/rewrites.js";
import { Choices } from "../../src/languages/rewrite.js";

export function rewrite(name, func, { seed = 1, fixed } = {}) {
  return C_REWRITES.find((candidate) => candidate.name === name).apply(func, new Choices(seed, func), fixed);
}

/** The function's own name stays, since its callers are not rewritten with it. */
const IN_TURN = [
  "rename-locals",
  "drop-comments",
  "placebo",
  "dead-code-middle",
  "dead-code-start",
  "dead-code-end",
  "add-comment",
  "reformat",
];

/** Something for the placebo to imitate: a clause in each condition, and a guard before each indented `return`. */
function madeUpFix(func) {
  return func
    .replace(/\b(if|while) ?\(/g, "$&is_ready && ")
    .replace(/^[ \t]+return\b/gm, "if (length > limit)\n  report(length);\n$&");
}

/** A C or C++ file with each function under all those rewrites, one after another. `counts` gains how often each acted. */
export async function rewriteSource(source, { seed, without = [], counts = {} }) {
  let [result, copied] = ["", 0];
  for (const { text: func } of (await findFunctions(source)).functions) {
    let text = func;
    counts.functions = (counts.functions ?? 0) + 1;
    for (const name of IN_TURN.filter((candidate) => !without.includes(candidate))) {
      const rewritten = rewrite(name, text, { seed, fixed: madeUpFix(text) }) ?? text;
      counts[name] = (counts[name] ?? 0) + Number(rewritten !== text);
      text = rewritten;
    }
    const start = source.indexOf(func, copied);
    result += source.slice(copied, start) + text;
    copied = start + func.length;
  }
  return result + source.slice(copied);
}
