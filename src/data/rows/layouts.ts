import { COLUMN_NAMES, type ColumnChoices } from "../roles.js";

interface Layout {
  name: string;
  has: readonly string[];
  lacks?: readonly string[];
  /** Columns whose meaning here departs from the usual one. */
  columns?: ColumnChoices;
  /** Metadata columns whose names have this meaning only in this layout. */
  metadata?: ColumnChoices;
}

/** A file has the first layout that fits its columns. */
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
