import type { MissingFlagsError } from "../support/errors.js";
import { shellWord } from "../support/text.js";

const PREDICTION_COLUMN = /^--(score|flag)-column$/;

/** The command that was run, with the flags that an error asks for. Null under `--config`, which flags cannot mend. */
export function correctedCommand(args: readonly string[], { flags, path }: MissingFlagsError): string | null {
  if (args.some((word) => /^--config(=|$)/.test(word))) return null;
  let words = [...args];
  for (const [flag, value] of flags) {
    // A flag would apply to every detector's file, so the column is attached to its own file as `FILE#COLUMN`.
    const withColumn = (word: string, at: number) =>
      /^--(\w+-)?data$/.test(words[at - 1])
        ? word
        : word.replace(/[^=,]+/g, (item) => (item === path ? `${path}#${value}` : item));
    const marked = PREDICTION_COLUMN.test(flag) ? words.map(withColumn) : words;
    if (marked.some((word, at) => word !== words[at])) words = marked;
    else words = [...(/-column$|^--json-rows$/.test(flag) ? withoutFlag(words, flag) : words), flag, value];
  }
  return ["vulnassay", ...words].map(shellWord).join(" ");
}

function withoutFlag(words: readonly string[], flag: string): string[] {
  return words.filter((word, at) => word !== flag && words[at - 1] !== flag && !word.startsWith(`${flag}=`));
}
