import type { MaybeText } from "../support/text.js";

/** Something that a reader should know of a judgement. Programs go by its code, since its words may change. */
export interface Note {
  code: string;
  /** A warning changes how to read the figures. A note says how they were reached, and a detail is for the full report. */
  level: "warning" | "note" | "detail";
  text: string;
}

/** Makes notes from texts that are keyed by code, and skips the empty ones. */
export function notesAt(level: Note["level"], texts: Record<string, MaybeText>): Note[] {
  return Object.entries(texts).flatMap(([code, text]) => (text ? { code, level, text } : []));
}

const ADVICE = ["no-training-data", "single-runs", "two-runs", "lines-not-judged", "no-dates", "usual-causes"];

/** Whether a note is only advice on learning more. Those are shown after the notes that explain a figure. */
export const isAdvice = ({ code }: Note) => ADVICE.includes(code);

export function textsAt(notes: readonly Note[], ...levels: Note["level"][]): string[] {
  return notes.filter(({ level }) => levels.includes(level)).map(({ text }) => text);
}
