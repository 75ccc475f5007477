/** The names that each column goes by in the datasets we know, in order of preference. */
export const COLUMN_NAMES = {
  func: ["func", "functionSource", "code", "function", "source_code", "processed_func"],
  before: ["func_before", "func_src_before"],
  after: ["func_after", "func_src_after"],
  label: ["target", "vul", "is_vul", "label", "is_vulnerable", "vulnerable"],
  idx: ["idx", "id", "index"],
  commit: ["commit_id", "commit_hash", "commit_sha", "commit"],
  project: ["project", "repo_name", "repo"],
  cwe: ["cwe", "cwe_id", "cwe_ids", "vul_type"],
  message: ["commit_message", "commit_msg", "message"],
  date: ["commit_date", "date", "publish_date"],
  url: ["commit_url", "commit_link", "git_url", "codeLink"],
} as const;

export type Role = keyof typeof COLUMN_NAMES;

/** The columns that a user can name. `url` only stands in for a missing commit or project. */
export type ColumnChoices = Partial<Record<Exclude<Role, "url">, string>>;

interface Layout {
  name: string;
  has: readonly string[];
  lacks?: readonly string[];
  /** Columns whose meaning here departs from the usual one. */
  columns?: ColumnChoices;
}

/** The first that fits names a file's layout. */
export const LAYOUTS: readonly Layout[] = [
  // In a vulnerable MegaVul row `func` is the fix, and the vulnerable code is `func_before`.
  { name: "megavul", has: ["is_vul", "func", "func_before"], lacks: ["func_after"], columns: { after: "func" } },
  { name: "bigvul", has: ["func_before", "vul"] },
  { name: "sven", has: ["func_src_before", "func_src_after"] },
  { name: "cleanvul", has: ["func_before", "func_after"], lacks: ["func", ...COLUMN_NAMES.label] },
  { name: "reveal", has: ["functionSource"] },
  { name: "reveal", has: ["code", "hash", "project", "size"] },
  { name: "codexglue", has: ["func", "target", "idx", "project"], lacks: ["cwe", "hash", "func_hash", "big_vul_idx"] },
  { name: "primevul", has: ["func", "target", "idx"] },
  { name: "diversevul", has: ["func", "target", "hash", "message"] },
  { name: "devign", has: ["func", "target", "commit_id"] },
];

/** Column names match whatever their case, spaces and punctuation: `CWE ID` is `cwe_id`. */
export function nameKey(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}
