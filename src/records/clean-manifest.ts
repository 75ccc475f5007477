import type { Audit, AuditedFile, Finding, RowName } from "./audit.js";
import type { FindingKind } from "./finding-kinds.js";

export const MANIFEST_FILE = "manifest.json";

export interface Removal extends Omit<RowName, "alsoIn">, Pick<Finding, "check" | "scope" | "detail"> {
  /** `pair` when the row left its paired file only because the other half had the finding. */
  because: "finding" | "pair";
  /** For a copy or a shared commit, a row on the other side of the finding. */
  counterpart?: RowName;
}

type Tally = Pick<AuditedFile, "rows" | "vulnerable">;

/** What `clean` removed and why. Rows are named by their place in the input files. */
export interface CleanManifest {
  formatVersion: number;
  name: string;
  against: string | null;
  kinds: FindingKind[];
  /** The chosen checks that could not run. */
  skipped: Audit["skipped"];
  /** `written` is the name of the copy, or null when no row was left to write. */
  files: (Pick<AuditedFile, "file" | "sha256" | "columns"> & { written: string | null; before: Tally; after: Tally })[];
  removed: Removal[];
}
