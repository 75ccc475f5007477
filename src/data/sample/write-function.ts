import type { Random } from "../../support/random.js";
import type { BugKind } from "./bugs.js";
import { NAMES } from "./names.js";
import type { Shape } from "./shapes.js";

export interface CodeStyle {
  indent: string;
  /** What comes between a signature and its opening brace. */
  beforeBrace: string;
}

/** Harmless, and free of declarations, so that any number of them can go anywhere. */
const FILLERS = [
  "$object->$counter++;",
  "$object->flags |= $flag;",
  "$object->flags &= ~$flag;",
  "$object->stamp = time(NULL);",
  "$action($object);",
  "$consume($object, $text);",
  'fprintf(stderr, "$verb %s\\n", $text);',
  'syslog(LOG_INFO, "$verb $noun");',
  "/* $verb the $noun */",
];

/** Puts `lines` in place of `slot`, each at the slot's depth. */
function insert(template: string, slot: string, lines: string): string {
  return template.replace(new RegExp(`^(\\t*)(.*)\\$${slot}`, "gm"), (_match, depth: string, before: string) => {
    return depth + before + lines.replaceAll("\n", `\n${depth}`);
  });
}

function drawFillers(random: Random, count: number): string[] {
  return random.shuffle([...FILLERS]).slice(0, count);
}

/** Enough statements to fill a window of 64 tokens, with or without comments. */
function drawLeadIn(random: Random): string[] {
  const statements = FILLERS.filter((filler) => !filler.startsWith("/*"));
  return Array.from({ length: 10 + random.int(6) }, () => random.pick(statements));
}

/** One function of the given shape, with a bug of the given kind and with that bug fixed. In a `long` one it comes late. */
export function writeFunction(
  random: Random,
  shape: Shape,
  kind: BugKind,
  style: CodeStyle,
  long: boolean,
): { vulnerable: string; fixed: string } {
  const site = random.pick(kind.sites);
  const statements = drawFillers(random, random.int(2));
  statements.splice(random.int(statements.length + 1), 0, site.code);
  if (long) statements.unshift(...drawLeadIn(random));
  const code = insert(shape.code, "BODY", statements.join("\n"));
  const names = new Map(Object.entries(NAMES).map(([placeholder, choices]) => [placeholder, random.pick(choices)]));

  const finish = (siteCode: string) =>
    insert(`${shape.signature}${style.beforeBrace}{\n\t$CODE\n}`, "CODE", insert(code, "SITE", siteCode))
      .replaceAll("$FAIL", () => shape.fail)
      .replace(/^\t(?=\w+:$)/gm, "")
      .replace(/\$([a-z]+)/g, (match, placeholder: string) => names.get(placeholder) ?? match)
      .replaceAll("\t", style.indent);
  return { vulnerable: finish(site.bug), fixed: finish(site.fix) };
}
