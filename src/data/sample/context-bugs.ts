import { Random } from "../../support/random.js";
import type { ContextItem } from "../context.js";
import type { Label } from "../row.js";
import { type BugKind, FILLS_BUFFER } from "./bugs.js";
import { NAMES } from "./names.js";

const CALL = "$verb_$noun_into($buffer, sizeof($buffer), $text);";

/** The function stays as it is. What it calls either keeps to the buffer's size or does not. */
export const BUG_IN_CONTEXT: BugKind = {
  cwe: "CWE-787",
  summary: "buffer overflow in a helper",
  sites: [{ code: FILLS_BUFFER, bug: CALL, fix: CALL }],
};

/** The fix, then the bug. Fixes remove about as much text as they add, so that size says nothing of the label. */
const COPIES = [
  ["strlcpy(to, from, size)", "memcpy(to, from, strlen(from) + 1)"],
  ['snprintf(to, size, "%s", from)', 'sscanf(from, "%s", to)'],
  ['snprintf(to, size, "%s", from)', 'sprintf(to, "%s", from)'],
  ["strlcpy(to, from, size)", "strcpy((char *)(to), from)"],
];

/** The callee or macro that a function of `BUG_IN_CONTEXT` calls, and its struct. A function and its fix differ in the copy alone. */
export function contextOf(func: string, label: Label): ContextItem[] {
  const random = new Random("sample context", func);
  const [name] = /\w+_into/.exec(func) ?? [""];
  const [, type = "state"] = /struct (\w+)/.exec(func) ?? [];
  const copy = random.pick(COPIES)[label];
  const helper = random.pick([
    { relation: "macro", text: `#define ${name}(to, size, from) ${copy}` },
    { relation: "callee", text: `static void ${name}(char *to, size_t size, const char *from)\n{\n    ${copy};\n}` },
  ] as const);
  const members = random.shuffle([...NAMES.counter, ...NAMES.length]).slice(random.int(8));
  const struct = `struct ${type} {\n${members.map((member) => `    int ${member};\n`).join("")}};`;
  return [
    { ...helper, name, file: "util.h", line: 10 + random.int(400) },
    { relation: "type", name: type, file: `${type}.h`, line: 10 + random.int(40), text: struct },
  ];
}
