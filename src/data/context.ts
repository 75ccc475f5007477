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
