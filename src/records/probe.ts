/** In the order of the report. Each names its file under `--write`. */
export const REWRITE_NAMES = [
  "reformat",
  "drop-comments",
  "add-comment",
  "rename-locals",
  "rename-function",
  "dead-code-start",
  "dead-code-middle",
  "dead-code-end",
] as const;
export type RewriteName = (typeof REWRITE_NAMES)[number];
