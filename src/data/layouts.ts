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
  date: ["commit_date", "date", "publish_date", "committer_date", "author_date"],
  language: ["language", "lang", "programming_language"],
  url: ["commit_url", "commit_link", "git_url", "codeLink"],
  repository: ["repo_url"],
  file: ["file_name", "file_path", "file", "path"],
} as const;

/** Names that can mean other things too. They count only where a file has none of the above, and if the value fits. */
export const LOOSE_NAMES = {
  func: [
    ...["func_body", "function_body", "func_code", "function_code", "code_snippet", "snippet", "method", "source"],
    ...["src", "content", "text", "input"],
  ],
  before: [
    ...["code_before", "code_before_change", "function_before", "method_before", "before", "old_code", "bad_code"],
    ...["vulnerable_code", "vuln_code", "vul_code", "vulnerable_func", "vul_func", "vulnerable_function", "vulnerable"],
    ...["buggy_code", "buggy", "insecure_code"],
  ],
  after: [
    ...["code_after", "code_after_change", "function_after", "method_after", "after", "new_code", "good_code"],
    ...["fixed_code", "fix_code", "patched_code", "fixed_func", "patched_func", "fixed_function", "patched_function"],
    ...["fixed", "patched", "secure_code", "safe_code"],
  ],
  label: ["labels", "true_label", "ground_truth", "y_true", "is_vuln", "vuln", "has_vulnerability", "before_change"],
} as const;

export type Role = keyof typeof COLUMN_NAMES;

/** The columns that a user can name. `url`, `repository` and `file` only stand in for a commit, project or language. */
export type ColumnChoices = Partial<Record<Exclude<Role, "url" | "repository" | "file">, string>>;

interface Layout {
  name: string;
  has: readonly string[];
  lacks?: readonly string[];
  /** Columns whose meaning here departs from the usual one. */
  columns?: ColumnChoices;
  /** Names for metadata that have this meaning here alone. */
  metadata?: ColumnChoices;
}

/** The first that fits names a file's layout. */
export const LAYOUTS: readonly Layout[] = [
  // In a vulnerable MegaVul row `func` is the fix, and the vulnerable code is `func_before`.
  { name: "megavul", has: ["is_vul", "func", "func_before"], lacks: ["func_after"], columns: { after: "func" } },
  { name: "linevul", has: ["processed_func"], lacks: ["func"] },
  { name: "bigvul", has: ["func_before", "vul"] },
  { name: "sven", has: ["func_src_before", "func_src_after"] },
  { name: "cleanvul", has: ["func_before", "func_after"], lacks: ["func", ...COLUMN_NAMES.label] },
  { name: "reveal", has: ["functionSource"] },
  { name: "reveal", has: ["code", "hash", "project", "size"] },
  { name: "codexglue", has: ["func", "target", "idx", "project"], lacks: ["cwe", "hash", "func_hash", "big_vul_idx"] },
  { name: "primevul", has: ["func", "target", "idx"] },
  { name: "diversevul", has: ["func", "target", "hash", "message"] },
  { name: "devign", has: ["func", "target", "commit_id"] },
  // Elsewhere `hash` is that of the function.
  ...["repo_url", "committer_date", "file_change_id", "before_change"].map((column) => ({
    name: "cvefixes",
    has: ["hash", column],
    lacks: [...COLUMN_NAMES.commit, ...COLUMN_NAMES.url],
    metadata: { commit: "hash", message: "msg" },
  })),
  { name: "instruction", has: ["input", "output"], lacks: COLUMN_NAMES.func },
];

/** Column names match whatever their case, spaces and punctuation: `CWE ID` is `cwe_id`. */
export function nameKey(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}
