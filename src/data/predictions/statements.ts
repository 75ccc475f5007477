import type { Label } from "../row.js";

// These tables match text as `plain` gives it: in lower case, with spaces for hyphens and "not" for "n't".
const CODE = "(?:code|functions?|snippet|program|routine|method|implementation|application|script|helper)";
export const THE_CODE = `(?:(?:the|this|your) (?:(?:given|provided|above|following|original|current|c|c\\+\\+|python) ){0,3}${CODE}|^code|this one)`;
export const FLAW =
  "(?:vulnerabilit(?:y|ies)|(?:security|safety) (?:flaw|issue|bug|risk|problem|concern)s?|cwe[ -]*\\d+|(?:over|under)flows?|" +
  "injections?|traversal|out of bounds?|use after free|double free|dereferences?|race condition|xss|site scripting)";
export const HAS = "(?:contains?|has|have|exhibit(?:s|ing)?|(?:suffer|show|demonstrate|reveal|pose|introduce)s?)";
export const FOUND = "(?:present|found|detected|identified|exists?)";
/** What may stand around a verb, as in "does not really appear to be". */
const FILLER =
  "(?:(?:\\w+ly|do|does|did|not|cannot|ve|have|appears?|seems?|to|be|indeed|still|now|also|therefore|considered|memory) ){0,6}";
const IS = `(?:is|are|does|remains?|looks?|seems?|appears?) ${FILLER}`;
const THERE_IS = `there ${FILLER}(?:is|are|be|exists?)|(?:i|we) ${FILLER}(?:find|found|see|identified)|and (?:found|identified)`;
/** A statement cannot span one of these words: "there is no check for an overflow" does not deny the overflow. */
const BARRIER =
  "check|protect|guard|safeguard|prevent|mitigat|valid|saniti|defen|limit|handl|doubt|(?:against|to|so|and|which|because|without|little|zero) ";
const A_FLAW = `${upTo(9, BARRIER)}${FLAW}`;

/** Each says that the code is vulnerable (1) or benign (0). A negation in its group reverses that. */
const STATEMENTS: [RegExp, Label][] = [
  [phrase(`(?:${CODE} ${upTo(6)}|it |this (?:one )?)(${IS}(?:(?:non )?vulnerable|susceptible|prone to))`), 1],
  [phrase(`(?:${THE_CODE} ${upTo(4)}|^it )(${IS}(?:unsafe|insecure|exploitable))`), 1],
  [phrase(`(?:${THE_CODE} ${upTo(4)}|^it )(${IS}(?:safe|secure|benign|free (?:of|from)|protected))`), 0],
  [phrase(`(?:${CODE} ${upTo(6)}|it )(${FILLER}${HAS} ${A_FLAW})`), 1],
  [phrase(`((?:${THERE_IS}) ${A_FLAW})`), 1],
  [phrase(`((?:no ${upTo(5, BARRIER)})?${FLAW} ${upTo(3, BARRIER)}${FOUND})(?! ?:)`), 1],
  [phrase(`^vulnerabilit(?:y|ies)(?: ${FOUND})? ?: (none)`), 1],
];
/** A quick test. Every statement holds one of these words, and most sentences hold none. */
const TOPIC = new RegExp(`${FLAW}|vulnerable|susceptible|prone|safe|secure|exploitable|benign|free|protected`);
const NEGATION = phrase("no|not|none|never|nothing|neither|cannot|non \\w+$");
export const REPAIR = "fix(?:e[ds]|ing)?|corrected|patched|modified|updated|revised|improved";
/** After one of these, the rest of a sentence supposes, advises or is about a repair. */
const NO_CLAIM = phrase(
  "if|whether|unless|when|once|assuming|suppose|at first|initially|let|say|(?:true|mean) that|avoid|ensur\\w+|make sure|" +
    `to (?:determine|check|make|prevent|mitigate)|with(?:out)? (?:this|these)|by \\w+ing|${REPAIR}`,
);
/** With one of these in its clause, a statement is unsure or is about a side issue. */
const ASIDE = phrase(
  "would|should|must|could|might|may|only|hardly|unlikely|although|while|other|additional|potential (?:security )?(?:issue|risk|concern)s",
);
/** With one of these, a statement clears only a part of the code, or only on a condition. */
const IN_PART = phrase(
  "(?:part|portion|section) of|in this (?:case|part|line|loop)|mostly|unless|as long as|otherwise|apart from|aside from|except|at first|without (?:the|more|further|seeing)",
);

export function phrase(pattern: string): RegExp {
  return new RegExp(`\\b(?:${pattern})\\b`);
}

/** A pattern for up to `words` words of one clause. The bound keeps matching linear in the answer's length. */
function upTo(words: number, except = "$"): string {
  return `(?:(?!${except})[^ ,;:]{1,40} ){0,${words}}?`;
}

/** What a sentence says of the code, once for each side of a "but". A question says nothing. */
export function statementsIn(sentence: string): Label[] {
  if (!TOPIC.test(sentence) || /but it \w+ not$/.test(sentence)) return [];
  return sentence.split(/\bbut /).flatMap((text, side) => {
    const claims = STATEMENTS.flatMap(([pattern, label]) => {
      const match = pattern.exec(text);
      return match ? { label, predicate: match[1], end: match.index + match[0].length } : [];
    });
    const claim = claims.sort((a, b) => a.end - b.end).at(0);
    if (!claim || text.includes("?", claim.end) || NO_CLAIM.test(text.slice(0, claim.end))) return [];
    const before = text.slice(0, claim.end - claim.predicate.length);
    const subject = before.split(/[,;:?]|\b(?:so|because|therefore)\b/).at(-1) ?? "";
    const label = (NEGATION.test(claim.predicate) ? 1 - claim.label : claim.label) as Label;
    // An earlier negation may be of this claim ("I do not think that…") or of another ("As n is not checked…").
    const isUnsure = NEGATION.test(subject) || ASIDE.test(subject + claim.predicate);
    const isQualified =
      label === 0 &&
      (IN_PART.test(text) || (side === 0 && sentence.includes("but ") && /safe|secure/.test(claim.predicate)));
    return isUnsure || isQualified || /\bonly (?:if|when)\b/.test(text) ? [] : label;
  });
}
