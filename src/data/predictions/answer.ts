import { InputError, messageOf } from "../../support/errors.js";
import type { Label } from "../row.js";
import { replyOf, withoutLines } from "./reply.js";
import { plain, type Sentence, sentencesOf } from "./sentences.js";
import { FLAW, FOUND, HAS, phrase, REPAIR, statementsIn, THE_CODE } from "./statements.js";

export interface AnswerOptions {
  /** More words that mean vulnerable. They win over the built-in ones. */
  yes?: readonly string[];
  /** More words that mean benign. */
  no?: readonly string[];
  /** A regular expression, blind to case. The verdict is read from its last match, or from that match's first group. */
  answerPattern?: string;
}

type Words = ReadonlyMap<string, Label>;

const meaning = (label: Label, words: readonly string[]) => words.map((word): [string, Label] => [plain(word), label]);
const reversedIf = (isReversed: boolean, label: Label) => (isReversed ? 1 - label : label) as Label;

/** These answer a question, so what they mean depends on it: `Secure: no` is vulnerable. */
const REPLIES: Words = new Map([...meaning(1, ["yes", "true", "1"]), ...meaning(0, ["no", "false", "0"])]);
const CLASSES = [
  ...meaning(1, ["vulnerable", "vuln", "vul", "has vul", "insecure", "unsafe", "positive", "label 1"]),
  ...meaning(0, ["benign", "safe", "secure", "negative", "label 0", "nonvulnerable", "no vul", "nonvul", "nonvuln"]),
];

/** What may stand before a one-word verdict: a heading, which may mark it as final, or a question about the code. */
const HEADING =
  /^(?:[a-z]+ ){0,3}(?:answer|verdict|decision|conclusion|prediction|classification|result|label|assessment|judge|judge?ment)$|^(?:option|a|summary|output|response|(?:vulnerability )?status)$/;
const FINAL = phrase("final|overall|(?<!initial |preliminary )verdict");
const ASKS_CLASS = new RegExp(`^(?:is )?(?:${THE_CODE} |it |this )?(?:is )?((?:not |non )?\\w+)$`);
const ASKS_FLAW = new RegExp(
  `^(?:(?:is|are) there |(?:does )?(?:${THE_CODE} )?${HAS} )?(?:an? |any )?(?:security )?vulnerabilit(?:y|ies)(?: ${FOUND})?$`,
);
/** After a word, these show that it was no verdict, as in "Vulnerable - unlikely" or "Yes, I can help". */
const EVASION = phrase(
  "^(?:maybe|possibly|probably|(?:un)?likely|unknown|unclear|uncertain|not at all|cannot|(?:very )?low|" +
    "i (?:can|cannot|will|need|am not|understand)|let|sure|sorry|(?:there is )?(?:not enough|insufficient))",
);
const SECOND_THOUGHT = phrase(
  "^(?:but )?(?:wait|actually|correction|on (?:a )?second|on reflection|scratch that|not really)",
);
const SUMMARY = phrase(
  "^(?:\\w+ ){0,2}(?:conclusion|summary|decision|verdict|answer|assessment|final|overall|in short|bottom line)",
);
const SHOWS_REPAIR = phrase(`(?:${REPAIR})\\b.{0,80}: code$`);
const NAMES_FLAW = phrase(FLAW);

/** Makes a function that reads an LLM's answer: 1 for vulnerable, 0 for benign, null for no verdict or for two. */
export function answerReader({ yes = [], no = [], answerPattern }: AnswerOptions = {}): (text: string) => Label | null {
  const words: Words = new Map([...REPLIES, ...CLASSES, ...meaning(1, yes), ...meaning(0, no)]);
  const pattern = answerPattern === undefined ? null : compile(answerPattern);
  const longest = Math.max(...Array.from(words.keys(), ({ length }) => length)) + "not".length;
  const isManyWords = new RegExp(`^(?:[^a-z]*[a-z]){${longest + 1}}`);
  return (text) => {
    let reply = replyOf(text);
    if (pattern) {
      const match = [...reply.matchAll(pattern)].at(-1);
      reply = match?.slice(1).find((group) => group !== undefined) ?? match?.[0] ?? "";
    } else reply = withoutLines(reply);
    return (isManyWords.test(reply) ? null : wordOf(plain(reply), words)) ?? verdictOf(sentencesOf(reply), words);
  };
}

function compile(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "gim");
  } catch (error) {
    throw new InputError(`--answer-pattern must be a JavaScript regular expression. ${messageOf(error)}.`);
  }
}

/** Looks for a verdict in three steps, and the first that finds any decides. Null if those that it finds disagree. */
function verdictOf(sentences: Sentence[], words: Words): Label | null {
  const agreed = (found: { label: Label | null }[]) =>
    found.length > 0 && found.every(({ label }) => label === found[0].label) ? found[0].label : null;
  const replies = sentences.flatMap((_, at) => replyAt(sentences, at, words) ?? []);
  const statementsAt = (at: number) =>
    statementsIn(sentences[at].text)
      .filter((label) => label === 1 || !SHOWS_REPAIR.test(sentences[at - 1]?.text ?? ""))
      .map((label) => ({ at, label }));
  const lastAt = sentences.findLastIndex((_, at) => statementsAt(at).length > 0);
  const last = lastAt < 0 ? [] : statementsAt(lastAt).slice(-1);
  const secondThought = sentences.findLastIndex((one, at) => at > replies[0]?.at && SECOND_THOUGHT.test(one.text));

  // 1. An explicit final verdict outranks all prose, unless the answer goes on to change its mind.
  const finals = replies.filter(({ form }) => form === "final");
  if (finals.length > 0) {
    const reconsiders = finals.every(({ at }) => at < secondThought);
    return agreed([...finals, ...last.filter(({ at }) => reconsiders && at >= secondThought)]);
  }

  // 2. A yes or a no after a label, or else one that opens a paragraph, unless the answer takes it back.
  const first = replies.find(({ form }) => form === "labelled") ?? replies.at(0);
  if (first) {
    if (replies.every(({ at }) => at < secondThought)) return null;
    return agreed([...replies, ...(first.form === "opening" ? last : [])].filter(({ at }) => at >= first.at));
  }

  // 3. A statement that opens the answer, and those that conclude it: from its last summary on, or in its last paragraph.
  if (last.some(({ at, label }) => label === 0 && turnsToFlaw(sentences[at], sentences[at + 1]))) return null;
  const statements = sentences.flatMap((_, at) => statementsAt(at));
  const lastParagraph = sentences.findIndex(({ paragraph }) => paragraph === sentences.at(-1)?.paragraph);
  const summary = statements.findLast(({ at }) => SUMMARY.test(sentences[at].text));
  const concluding = statements.filter(({ at }) => at >= (summary?.at ?? lastParagraph));
  const opensWithOne = statements.length > 0 && statements[0].at < 3;
  return agreed(opensWithOne ? [statements[0], ...concluding, ...last] : concluding);
}

/**
 * Whether the next sentence takes back a benign verdict, as in "It looks safe. However, …". Where the first only denies
 * one kind of flaw, a "however" usually just gives advice.
 */
function turnsToFlaw(clearing: Sentence, next?: Sentence): boolean {
  if (!next || !/^(?:however|but)\b/.test(next.text)) return false;
  return next.text.includes("vulnerabilit") || !NAMES_FLAW.test(clearing.text);
}

/** The label of a text that is one known word, or a negated class such as "not vulnerable". Null for any other. */
function wordOf(text: string, words: Words): Label | null {
  const rest = /^(?:not|non) (.+)$/.exec(text)?.[1] ?? "";
  const negated = REPLIES.has(rest) ? undefined : words.get(rest);
  return words.get(text) ?? (negated === undefined ? null : reversedIf(true, negated));
}

/** What a yes would mean after a label such as `is_vulnerable` or "Is this code safe?". Null if it asks something else. */
function questionOf(text: string, words: Words): Label | null {
  const asked = ASKS_CLASS.exec(text)?.[1] ?? "";
  return ASKS_FLAW.test(text) ? 1 : REPLIES.has(asked) ? null : wordOf(asked, words);
}

/** The verdict that a sentence gives in one word, after any labels. Its label is null where it can be meant both ways. */
function replyAt(sentences: Sentence[], at: number, words: Words) {
  const { clauses, paragraph } = sentences[at];
  const texts = clauses.map(({ text }) => text);
  const asks = (i: number) => clauses[i].end === "?" || (!REPLIES.has(texts[i]) && REPLIES.has(texts[i + 1]));
  const place = texts.findIndex((text, i) => wordOf(text, words) !== null && !asks(i));
  if (place < 0) return null;
  const [{ text: word, end }, rest] = [clauses[place], texts.slice(place + 1).join(", ")];
  const reply = REPLIES.get(word);
  // The topic is what comes before the word, apart from headings such as "Final answer:".
  const topicAt = texts.slice(0, place).findLastIndex((text) => !HEADING.test(text));
  const [topic, headings] = [clauses[topicAt], texts.slice(topicAt + 1, place).join(" ")];
  const question = topic ? questionOf(topic.text, words) : null;
  const form = FINAL.test(headings) ? "final" : headings || question !== null ? "labelled" : "opening";

  const [opens, closes] = [sentences[at - 1]?.paragraph !== paragraph, at === sentences.length - 1];
  const isNoVerdict = [
    // A bare word in the middle of the answer. A class must be a last paragraph on its own, since it may head a list.
    form === "opening" && at > 0 && !(reply === undefined ? opens && closes : opens || closes),
    // "Is the length checked? No", and "SQL injection: vulnerable: no".
    topic && question === null && (topic.end === "?" || !headings),
    topicAt > 0 && NAMES_FLAW.test(texts[topicAt - 1]),
    // "Vulnerable: 0.1", and a digit that numbers an option or is a value in the code.
    reply === undefined && /[:=|]/.test(end) && !rest.includes(" "),
    /^\d$/.test(word) && (form === "opening" || end === ")" || /output|status/.test(headings)),
    EVASION.test(rest),
  ];
  if (form !== "final" && isNoVerdict.some(Boolean)) return null;

  const label = question !== null && reply !== undefined ? reversedIf(reply === 0, question) : wordOf(word, words);
  const [echo] = sentences[0].clauses;
  const isTwoWay = [
    // "Yes, the buffer is safe", "Benign = 0", "Safe (no)", "Not vulnerable: no" and "The code is safe: NO".
    statementsIn(rest.replace(/^the \w+ is/, "it is")).at(0) === 1 - Number(label),
    question === 0 && reply === 0 && topic.end !== "?" && /^no| is |[(,]|0$/.test(`${topic.text}${topic.end}${word}`),
    // A yes that may answer an opening "Is this function safe?".
    form !== "final" && question === null && label === reply && echo.end === "?" && questionOf(echo.text, words) === 0,
  ];
  return { at, form, label: isTwoWay.some(Boolean) ? null : label };
}
