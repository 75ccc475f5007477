import { InputError, messageOf } from "../../support/errors.js";
import type { Label } from "../row.js";
import { replyOf, withoutLines } from "./reply.js";

export interface AnswerOptions {
  /** More words that mean vulnerable. They win over the built-in ones. */
  yes?: readonly string[];
  /** More words that mean benign. */
  no?: readonly string[];
  /** A regular expression, blind to case. The verdict is read from its last match, or from that match's first group. */
  answerPattern?: string;
}

/** A run of words between two punctuation marks. */
interface Clause {
  /** As `plain` gives it, without an opener such as "therefore". */
  text: string;
  raw: string;
  /** The mark after it. */
  end: string;
  sentence: number;
  /** Whether it holds or follows a word such as "however". */
  turns: boolean;
}

/** How firmly a clause gives the verdict. An aside never decides, but it can contradict. */
enum Rank {
  Aside,
  Prose,
  Stated,
  Final,
}

interface Claim {
  label: Label;
  rank: Rank;
  at: number;
}

type Words = ReadonlyMap<string, Label>;

/** These answer a question, so what they mean depends on it: `Secure: no` is vulnerable. */
const REPLIES: Words = new Map([...meaning(1, ["yes", "true", "1"]), ...meaning(0, ["no", "false", "0"])]);
const CLASSES = [
  ...meaning(1, ["vulnerable", "vuln", "vul", "insecure", "unsafe", "positive", "label 1"]),
  ...meaning(0, ["benign", "safe", "secure", "negative", "label 0", "nonvulnerable", "nonvul", "nonvuln"]),
];

const HEADING = "answer|verdict|decision|conclusion|prediction|classification|result|label|assessment|judge?ment";
/** As in "Conclusion: Final answer: (1) YES". */
const MAX_MARKERS = 4;
const MARKER = new RegExp(
  `^(?:(?:here is|make|give) )?(?:(?:my|the|our|your) )?(?:(final|overall|correct|short|predicted|vulnerability) )?(?:${HEADING}|option|a|(output|response|status))$`,
);
const HEADING_IS = new RegExp(`\\b(${HEADING}) (?:is|would be)\\b:?`, "gi");
const OPENER =
  /^(?:(?:so|thus|hence|therefore|overall|and|but|however|actually|wait|definitely|clearly|in (?:conclusion|summary|short)|after (?:\w+ )?(?:analysis|review)|based on (?:\w+ ){1,2}analysis|i (?:conclude|believe|think|would say|would answer)(?: that)?)(?: |$))+/;
const CONDITION =
  /^(?:if|unless|when|once|assuming|provided|as long as|suppose|otherwise|only|except|at first|initially|with(?:out)? (?:this|these|that|the fix)|after (?:this|the fix|fixing|applying))\b/;
const HEDGE =
  /\b(?:no|not|none|nope|never|nothing|neither|cannot|n\/a|maybe|perhaps|possibl[ey]|probably|(?:un)?likely|hardly|partially|partly|unknown|unclear|unsure|uncertain|unable|undetermined|inconclusive|insufficient information|depends|hard to|difficult to|false|only|if|low|minimal|negligible|zero)\b/;
const CONTRAST = /\b(?:but|however|yet|although|though)\b/i;
const MENDED = /\b(?:fixed|corrected|patched|safer?|secure|improved) version\b/;
const SECOND_THOUGHT =
  /^\W*(?:wait\b|correction|on second thought|scratch that|not really|(?:but )?it is(?: not|n.t)\s*$)/i;
const SMALL_TALK =
  /^(?:i (?:can|cannot|will|could|do not know|understand|need|am)|let (?:me|us)|sure|sorry|(?:there is )?(?:not enough|insufficient))\b/;

const CODE =
  "(?:(?:the|this) (?:(?:given|provided|above|following|c|c\\+\\+) )*(?:code|function|snippet|program|routine|method|one)(?: snippet| above)?|code|function|it|this)";
const ADVERBS = "(?:(?:\\w+ly|indeed|therefore|still|also|quite|very|considered|classified as) ){0,3}";
const IS = `(?:is|are|remains|looks|seems|appears|does(?= not))`;
/** Negation, class, and what follows. */
const CLASS_STATEMENT = new RegExp(
  `^${CODE} ${IS} ${ADVERBS}(not )?(?:seem |appear |look )?(?:to be )?${ADVERBS}((?:non )?\\w+)(?: (.+))?$`,
);
const ABOUT_CODE = new RegExp(`\\b${CODE} (?:${IS}|has|contains)\\b`);
const NEGATION = /\b(?:no|not|non(?:vul\w*)?|never|nothing|none)\b/;
const LEANING = new RegExp(
  `(?:\\b(?:no|not|never|nothing|none) (?:\\w+ ){0,3})?\\b(?:(?:${IS}|be) ${ADVERBS}(?:not )?${ADVERBS}` +
    "(?:(safe|secure|benign|fine|harmless|free (?:of|from))|vulnerable|unsafe|insecure|exploitable)\\b|" +
    "(?:has|have|contains?|there (?:is|are)) (?:\\w+ ){0,4}?(?:vulnerabilit|security (?:flaw|issue|bug)))",
);
/** A heading under which a verdict is of one kind of flaw alone. */
const ONE_FLAW = /(?:injection|overflow|traversal|after free|double free|dereference|race condition|xss|cwe[ -]*\d+)$/;
const WEAKENED = /\b(?:hardly|barely|scarcely|only|possibly|potentially|seemingly|necessarily|unlikely|partially)\b/;
const FLAW =
  "(?:(?:security|exploitable|obvious|known|apparent|evident|clear|detectable) )*(?:vulnerabilit(?:y|ies)|security (?:flaw|issue)s?)";
const FOUND = `(?: (?:is|are|was|were|has been))?(?: (?:detected|found|present|identified|exists?))?(?: in ${CODE})?`;
const HAS = `(?:${CODE} (?:contains|has)|there (?:is|are)|i (?:found|see))`;
const NO_FLAW = new RegExp(
  `^(?:(?:${HAS} )?no|(?:${CODE} does not (?:contain|have)|i (?:did|do) not (?:find|see))(?: any| an?)?) (?:${FLAW}|issues|problems)${FOUND}$`,
);
const A_FLAW = new RegExp(
  `^(?:${HAS} (?:an?|several|multiple) (?:\\w+ ){0,4}vulnerabilit(?:y|ies)(?: in .+)?|(?:an? )?${FLAW}(?: is| was)? (?:detected|found))$`,
);
/** What a yes or no may answer: `is_vulnerable`, "Is this code safe", "Vulnerability found". */
const CLASS_QUESTION = new RegExp(`^(?:is (?:${CODE} )?|${CODE} (?:is )?)?(.+)$`);
const FLAW_QUESTION = new RegExp(
  `^(?:(?:(?:is|are) there|has|contains|does ${CODE} (?:contain|have)|${HAS}) )?(?:(?:an?|any) )?${FLAW}${FOUND}$`,
);

/** Makes a function that reads an LLM's answer: 1 for vulnerable, 0 for benign, null for no verdict or for two. */
export function answerReader({ yes = [], no = [], answerPattern }: AnswerOptions = {}): (text: string) => Label | null {
  const words: Words = new Map([...REPLIES, ...CLASSES, ...meaning(1, yes), ...meaning(0, no)]);
  const pattern = answerPattern === undefined ? null : compile(answerPattern);
  return (text) => {
    let reply = replyOf(text);
    if (pattern) {
      const match = [...reply.matchAll(pattern)].at(-1);
      reply = match?.slice(1).find((group) => group !== undefined) ?? match?.[0] ?? "";
    } else reply = withoutLines(reply);
    return wordOf(plain(reply), words) ?? verdictOf(clausesOf(reply), words);
  };
}

function meaning(label: Label, words: readonly string[]): [string, Label][] {
  return words.map((word) => [plain(word), label]);
}

function compile(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "gim");
  } catch (error) {
    throw new InputError(`--answer-pattern must be a JavaScript regular expression. ${messageOf(error)}.`);
  }
}

/** Lower case, without Markdown, brackets, quotes or contractions. */
function plain(text: string): string {
  return text
    .replace(/(?<=[a-z])(?=[A-Z][a-z])/g, " ")
    .toLowerCase()
    .replace(/\bcan['’]t\b/g, "cannot")
    .replace(/n['’]t\b/g, " not")
    .replace(/\b(it|there|here)['’]s\b/g, "$1 is")
    .replace(/(?:[\s_*`"'“”‘’#$[\](){}<>\p{Extended_Pictographic}]|\ufe0f|(?<=\p{L})-|-(?!\d))+/gu, " ")
    .trim();
}

/** Tags, boxes, JSON and numbered options all become `label: value`, and code is dropped. */
function clausesOf(reply: string): Clause[] {
  const text = reply
    .normalize("NFKC")
    .replace(/\r\n?/g, "\n")
    .replace(/^[ *-]*\[(?: \].*|x\])/gim, "")
    .replace(/```(\w*)([^`]*)```/g, (_, language, body) =>
      /^\s*\{/.test(body) || !/;/.test(body) ? `\n${body || language}\n` : "\n",
    )
    .replace(/~~[^~\n]*~~|<\|\w+\|>|<\/?(?:s|b|i|em|strong)>/g, " ")
    .replace(/<\/?(?:p|br ?\/?)>/g, "\n")
    .replace(/\\(?:text\w*|math\w+)\{([^{}]*)\}/g, "$1")
    .replace(/\\boxed\{([^{}]*)\}/g, "\nfinal answer: $1\n")
    .replace(/\\[[\]() ]/g, " ")
    .replace(/<([\w-]+)>([^<]*)(?:<\/\1>|$)/g, "\n$1: $2\n")
    .replace(/[{,]\s*["']([\w -]+)["']\s*:/g, "\n$1:")
    .replace(/(?:\([12ab]\)|\b[12ab]\))(?=[\s*]{0,4}(?:yes|no|(?:not )?vulnerable|safe)\b)/gi, "\noption:")
    .replace(/^[ \t>*#-]*(?:step \d+\W|\d+[.)](?=[ *]+\S))/gim, "")
    .replace(HEADING_IS, "$1:");
  const parts = text.split(/([:=?!;|\n—–(]|[.,](?!\d)| -+>? |\)(?= ))/);
  const clauses: Clause[] = [];
  let [sentence, skipped] = [0, ""];
  for (let i = 0; i < parts.length; i += 2) {
    const [raw, end = "\n"] = [parts[i], parts[i + 1]];
    const words = plain(raw).replace(OPENER, "");
    const turns = CONTRAST.test(skipped + raw);
    skipped = words ? "" : raw;
    if (words || SECOND_THOUGHT.test(raw)) clauses.push({ text: words, raw, end, sentence, turns });
    else if (end === "?" && clauses.length > 0) clauses[clauses.length - 1].end = end;
    if (/[.!?\n]/.test(end) && clauses.at(-1)?.sentence === sentence) sentence++;
  }
  return clauses;
}

function flipped(label: Label, flip: unknown): Label {
  return flip ? ((1 - label) as Label) : label;
}

/** A known word and nothing more, or a negated class. */
function wordOf(text: string, words: Words): Label | null {
  const rest = /^(?:not|non) (.+)$/.exec(text)?.[1] ?? "";
  const negated = REPLIES.has(rest) ? undefined : words.get(rest);
  return words.get(text) ?? (negated === undefined ? null : flipped(negated, true));
}

function classOf(text: string, words: Words): Label | null {
  return REPLIES.has(text) ? null : wordOf(text, words);
}

/** A statement about the whole function. "Not vulnerable to injection" and "safe if checked" leave it open. */
function statementOf(text: string, words: Words): Label | null {
  if (NO_FLAW.test(text)) return 0;
  if (A_FLAW.test(text)) return 1;
  const [, not, word = "", rest = ""] = CLASS_STATEMENT.exec(text) ?? [];
  const named = /^(?:positive|negative)$/.test(word) ? null : classOf(word, words);
  if (named === null || WEAKENED.test(text)) return null;
  const label = flipped(named, not);
  const settled = /^(?:$|(?:because|since|due to|and|as written|as is|overall)\b)/.test(rest);
  return settled || (label === 1 && /^to\b(?! no| zero)/.test(rest) && !/\b(?:if|unless)\b/.test(rest)) ? label : null;
}

/** Which way the words that explain a yes or a no point. This is too loose to give a verdict. */
function leaningOf(text: string): Label | null {
  const [match, safe] = LEANING.exec(text) ?? [];
  return match ? flipped(safe ? 0 : 1, NEGATION.test(match)) : null;
}

/** What a yes to this clause would mean, or null if it asks something else. */
function questionOf({ text }: Clause, words: Words): Label | null {
  return FLAW_QUESTION.test(text) ? 1 : classOf(CLASS_QUESTION.exec(text)?.[1] ?? "", words);
}

/** Whether the next clause is this one's value, as after a colon or a heading. */
function asks({ end, raw }: Clause): boolean {
  return /[:=?|]/.test(end) || (end === "\n" && /^[\s>-]*(?:#|\*\*.*\*\*\s*$)/.test(raw));
}

/** Where a clause stands: the rank that markers such as `Final answer:` give it, and the clauses around them. */
function settingOf(clauses: Clause[], at: number) {
  let [marked, from]: [Rank | null, number] = [null, at];
  for (; from > Math.max(at - MAX_MARKERS, 0); from--) {
    const marker = MARKER.exec(clauses[from - 1].text);
    // "Output: 0" and "status: true" are as likely to be of the code or of a request.
    if (!marker || (marker[2] && /^(?:\d|true|false)$/.test(clauses[at].text))) break;
    marked = marker[1] === "final" || marked === Rank.Final ? Rank.Final : Rank.Stated;
  }
  const clause = clauses[at];
  const [earlier, before, next]: (Clause | undefined)[] = [clauses[from - 2], clauses[from - 1], clauses[at + 1]];
  const [follows, continues] = [before, next].map((other) => other?.sentence === clause.sentence);
  const closes = clause.sentence === clauses.at(-1)?.sentence;
  return { clause, marked, earlier, before, next, follows, continues, opens: at === 0, closes };
}

type Setting = ReturnType<typeof settingOf>;
type Reading = Omit<Claim, "at"> | null;

function claimAt(clauses: Clause[], at: number, words: Words): Reading {
  const setting = settingOf(clauses, at);
  const { clause, marked, before, next, follows, continues } = setting;
  if (clause.end === "?") return null;
  const isNone = clause.text === "none" && before && FLAW_QUESTION.test(before.text);
  const reply = isNone ? 0 : REPLIES.get(clause.text);
  if (reply !== undefined) return readReply(reply, setting, words);

  // A label is no verdict: its value is. "Safe (no)" may be a label or two verdicts, and so stays to contradict.
  const isLabel = questionOf(clause, words) === 1 ? continues || asks(clause) : /[:=|]/.test(clause.end);
  if (next && isLabel && REPLIES.has(next.text) && questionOf(clause, words) !== null) return null;
  if (next && (continues || asks(clause)) && HEDGE.test(next.text) && !next.text.includes(" ")) {
    if (!REPLIES.has(next.text)) return null;
  }
  const named = classOf(clause.text, words);
  if (named !== null) return readClass(named, setting, words);

  const nearby = clauses.slice(Math.max(at - 8, 0), at + 8).filter((other) => other.sentence === clause.sentence);
  if (nearby.some((other) => CONDITION.test(other.text))) return null;
  const stated = statementOf(clause.text, words);
  if (stated !== null) {
    // Late in an answer, "it" and "this" are as likely to be one line of the code.
    const rank =
      clause.sentence === 0 || (setting.closes && !/^(?:it|this) is/.test(clause.text)) ? Rank.Prose : Rank.Aside;
    return { label: stated, rank: marked ? Rank.Stated : rank };
  }
  const explains = before && REPLIES.has(before.text) && (follows || ABOUT_CODE.test(clause.text));
  const leaning = explains ? leaningOf(clause.text) : null;
  return leaning === null ? null : { label: leaning, rank: Rank.Aside };
}

/** A yes or a no means what its question makes it mean. With none in sight, the question is "is it vulnerable?". */
function readReply(reply: Label, setting: Setting, words: Words): Reading {
  const { clause, marked, earlier, before, next, follows, continues, opens, closes } = setting;
  const isDigit = /\d/.test(clause.text);
  const isStatement = before && before.end !== "?" && ABOUT_CODE.test(before.text) && !/^is /.test(before.text);
  const adjoins = before && (follows || before.end !== ".") && !(marked && isStatement && before.end === "\n");
  const question = adjoins ? questionOf(before, words) : null;
  if (before && question !== null) {
    if (earlier && asks(earlier) && ONE_FLAW.test(earlier.text)) return null;
    const label = flipped(question, reply === 0);
    const isSet = /[:=?|]/.test(before.end) && !isStatement;
    // "Benign (0)" gives a class and its number.
    if (question === 0 && isDigit && !/^is /.test(before.text)) return isSet ? { label, rank: Rank.Aside } : null;
    // "Not vulnerable: no" and "The code is safe, NO" are meant both ways.
    const doubtful = question === 0 && reply === 0 && (!isSet || NEGATION.test(before.text));
    return { label, rank: doubtful ? Rank.Aside : (marked ?? Rank.Stated) };
  }
  if (before && (marked ? before.end === "?" : asks(before))) {
    if (marked !== Rank.Final || /safe|secure|benign/.test(before.text)) return null;
  }
  if (next && continues && !marked && SMALL_TALK.test(next.text)) return null;
  // Any other digit numbers a list or an option, or is a value in the code.
  if (isDigit && (!(marked || opens) || !/[.\n]/.test(clause.end) || clause.raw.includes(")"))) return null;
  const stands = opens || (closes && ((!follows && !next) || /\b(?:YES|NO)\b/.test(clause.raw)));
  return { label: words.get(clause.text) ?? reply, rank: marked ?? (stands ? Rank.Stated : Rank.Aside) };
}

function readClass(label: Label, setting: Setting, words: Words): Reading {
  const { clause, marked, before, next, follows, opens, closes } = setting;
  const isValue = before && asks(before) && questionOf(before, words) !== null;
  if (before && asks(before) && !isValue && !marked) return follows ? null : { label, rank: Rank.Aside };
  // Before a colon it is a label, unless a reason follows that no one could take for a value.
  const reasoned = next?.text.includes(" ") && !HEDGE.test(next.text) && leaningOf(next.text) !== flipped(label, true);
  const repeated = next && statementOf(next.text, words) === label;
  if (/[:=|]/.test(clause.end) && !((reasoned || repeated) && (opens || marked))) return null;
  return { label, rank: marked ?? (opens || isValue || (closes && !follows) ? Rank.Stated : Rank.Aside) };
}

/**
 * The firmest claims decide. What comes before them is deliberation, and may differ. They must agree with each other,
 * with the sentence that leads up to them and with all that follows.
 */
function verdictOf(clauses: Clause[], words: Words): Label | null {
  const claims = clauses.flatMap((_, at): Claim[] => {
    const claim = claimAt(clauses, at, words);
    return claim ? [{ ...claim, at }] : [];
  });
  const top = claims.reduce((rank, claim) => Math.max(rank, claim.rank), Rank.Aside);
  const first = claims.find(({ rank }) => rank === top);
  if (!first || top === Rank.Aside) return null;
  // "The code looks safe. However, …" goes on to a flaw in words that we cannot read, and a fix is safe too.
  const last = claims.at(-1)?.at ?? 0;
  const undoes = ({ turns, text }: Clause, at: number) => (at > last ? turns : MENDED.test(text));
  if (top === Rank.Prose && first.label === 0 && clauses.some(undoes)) return null;
  // An echoed "Is this function safe?" may be what a later yes answers.
  const { before } = settingOf(clauses, first.at);
  const isOpen = (clause: Clause, at: number) =>
    clause.end === "?" && clause !== before && questionOf(clause, words) === 0 && !REPLIES.has(clauses[at + 1].text);
  if (REPLIES.has(clauses[first.at].text) && clauses.slice(0, first.at).some(isOpen)) return null;
  const leading = before?.sentence;
  const binds = ({ at }: Claim) => at > first.at || top === Rank.Prose || clauses[at].sentence === leading;
  if (claims.some((claim) => claim.label !== first.label && binds(claim))) return null;

  const claimed = new Set(claims.map(({ at }) => at));
  const takesBack = ({ raw }: Clause, at: number) =>
    at > first.at &&
    !claimed.has(at) &&
    (SECOND_THOUGHT.test(raw) ||
      raw.match(/\b(?:YES|NO)\b/g)?.some((word) => words.get(word.toLowerCase()) !== first.label));
  return clauses.some(takesBack) ? null : first.label;
}
