export const RELATIONS = ["callee", "caller", "macro", "type", "global"] as const;

/** A definition that stands beside a function in its revision. A row's context lists these, nearest first. */
export interface ContextItem {
  relation: (typeof RELATIONS)[number];
  name: string;
  /** Its path in the repository. */
  file: string;
  /** Where it starts, from 1. */
  line: number;
  text: string;
}

/** An item of any dataset's context. One that was not taken from git may have its text alone. */
export type Definition = Partial<ContextItem> & Pick<ContextItem, "text">;

/** What a detector reads beside a function: nothing, the function's own context, or another's as a placebo. */
export const CONTEXT_MODES = ["none", "real", "shuffled"] as const;
export type ContextMode = (typeof CONTEXT_MODES)[number];

/** A context as one text, nearest first. */
export function contextText(context: readonly Definition[] = []): string {
  return context.map(({ text }) => text).join("\n\n");
}

/** The context mode as a run's settings store it. `none` is left out, so that runs without context keep their ids. */
export function contextSetting(mode: ContextMode = "none"): { context?: ContextMode } {
  return mode === "none" ? {} : { context: mode };
}
