/** A sentence of an LLM's answer in `plain` words, with any heading or question that leads up to it. */
export class Sentence {
  /** The runs of words between its punctuation marks, each with the mark after it and without a leading "therefore". */
  readonly clauses: { text: string; end: string }[];
  private plainText?: string;

  constructor(
    private readonly raw: string,
    readonly paragraph: number,
  ) {
    this.clauses = clausesOf(raw);
  }

  /** Made when it is first read, since a one-word verdict leaves most sentences unread. */
  get text(): string {
    this.plainText ??= plain(this.raw.replaceAll("—", ": "));
    return this.plainText;
  }
}

/** In this order, these drop markup and turn tags, boxes, JSON, options and headings into `label: value`. */
const REWRITES: [RegExp, string][] = [
  [/\r\n?|<\/?(?:p|br ?\/?)>/g, "\n"],
  [/[ \t]+/g, " "],
  [/^[ *-]*\[(?: \].*|x\])/gim, ""],
  [/~~[^~\n]*~~|<\|\w+\|>|<\/?(?:s|b|i|em|strong)>|\\[[\]() ]/g, " "],
  [/\\(?:text|math)\w{0,4}\{([^{}]*)\}/g, "$1"],
  [/\\boxed\{([^{}]*)\}/g, "\nfinal answer: $1\n"],
  [/<([\w-]+)>([^<]*)(?:<\/\1>|$)/g, "\n$1:\n$2\n"],
  [/[{,]\s*["']([\w -]+)["']\s*:/g, "\n$1:"],
  [/(?:\([12ab]\)|\b[12ab]\))(?=[\s*]{0,4}(?:yes|no|(?:not )?vulnerable|safe)\b)/gi, "option:"],
  [/\b(safe|secure|benign) \(0\)/gi, "$1"],
  [/^ ?(#.*|\*\*[^*\n.]+\*\*|(?:final |short )?(?:answer|verdict|conclusion)) ?$/gim, "$1—"],
  [/(vulnerable|safe|secure|benign)\n(?=\W{0,4}(?:yes|no|true|false)\W{0,4}$)/gim, "$1, "],
  [/^[ >*#•-]*(?:step \d+\W|\d+[.)](?=[ *]+\S))/gim, ""],
  [/\b(answer|verdict|decision|conclusion|prediction|classification) (?:is|would be)\b/gi, "$1:"],
  [/([:?—])[*_ ]*\n\s*/g, "$1 "],
];
const OPENER =
  /^(?:(?:so|thus|hence|therefore|and|definitely|clearly|overall$|in (?:conclusion|summary|short))(?: |$))+/;

/** Spaces and the marks that read as one. It passes over a single space before a word, which needs no change. */
const GAP = /(?! [a-z])(?:[\s_*`"'“”‘’#$[\](){}<>‐\p{Extended_Pictographic}]|\ufe0f|(?<=\p{L})-|-(?!\d))+/gu;

/** Lower case, without Markdown, brackets, quotes, hyphens or contractions. */
export function plain(text: string): string {
  const lower = text.replace(/[a-z](?=[A-Z][a-z])/g, "$& ").toLowerCase();
  return (/['’]/.test(lower) ? spelledOut(lower) : lower).replace(GAP, " ").trim();
}

function spelledOut(text: string): string {
  return text
    .replace(/\bcan['’]t\b/g, "cannot")
    .replace(/n['’]t\b/g, " not")
    .replace(/\b(it|there|here)['’]s\b/g, "$1 is");
}

export function sentencesOf(reply: string): Sentence[] {
  // Every second part is a fenced block. It is code unless it holds JSON or has no semicolon.
  const parts = reply.normalize("NFKC").split(/```(?:\w+\n)?/);
  const isCode = (part: string, at: number) => at % 2 === 1 && part.includes(";") && !/^\s*\{/.test(part);
  const prose = parts.map((part, at) => (isCode(part, at) ? "code" : part)).join("\n");
  const labelled = REWRITES.reduce((text, [pattern, by]) => text.replace(pattern, by), prose);
  return labelled
    .split(/\n ?\n/)
    .flatMap((lines, paragraph) =>
      lines.split(/\n|[.!](?=[*"”)]{0,3}(?: |$))/m).map((raw) => new Sentence(raw, paragraph)),
    )
    .filter(({ clauses }) => clauses.length > 0);
}

function clausesOf(sentence: string): Sentence["clauses"] {
  const parts = sentence.replace(/ -+>? /g, "—").split(/([:=?;|,—–()])/);
  const clauses: Sentence["clauses"] = [];
  for (let at = 0; at < parts.length; at += 2) {
    const text = parts[at] && plain(parts[at]).replace(OPENER, "");
    if (text) clauses.push({ text, end: parts[at + 1] ?? "" });
  }
  return clauses;
}
