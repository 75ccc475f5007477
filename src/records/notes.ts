import type { MaybeText } from "../support/text.js";

/** Something that a reader should know of a judgement. Programs go by its code, since its words may change. */
export interface Note {
  code: string;
  /** A warning changes how to read the figures. A note says how they were reached, and a detail is for the full report. */
  level: "warning" | "note" | "detail";
  text: string;
}

/** The notes that have a text, from their texts by code. */
export function notesAt(level: Note["level"], texts: Record<string, MaybeText>): Note[] {
  return Object.entries(texts).flatMap(([code, text]) => (text ? { code, level, text } : []));
}

const ADVICE = ["no-training-data", "single-runs", "two-runs", "lines-not-judged", "no-dates", "usual-causes"];

/** Whether a note only says how to learn more, so that it follows those which say what a figure means. */
export const isAdvice = ({ code }: Note) => ADVICE.includes(code);

export function textsAt(notes: readonly Note[], ...levels: Note["level"][]): string[] {
  return notes.filter(({ level }) => levels.includes(level)).map(({ text }) => text);
}
