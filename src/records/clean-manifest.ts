import type { Audit, AuditedFile, Finding, RowName } from "./audit.js";
import type { FindingKind } from "./finding-kinds.js";
import type { Answer } from "./review-answers.js";

export const MANIFEST_FILE = "manifest.json";

export interface Removal extends Omit<RowName, "alsoIn">, Pick<Finding, "check" | "scope" | "detail"> {
  /** `pair` when the row left its paired file only because the other half had the finding. */
  because: "finding" | "pair";
  /** For a copy or a shared commit, a row on the other side of the finding. */
  counterpart?: RowName;
}

/** A row that a review changed, with the answers that decided it. Its `label` is the one that it had. */
export interface Repair extends Omit<RowName, "alsoIn"> {
  change: "dropped" | "relabelled";
  /** `pair` when the row left its paired file only because the other half's label is wrong. */
  because: "review" | "pair";
  item: string;
  modelLabelled: boolean;
  answers: Omit<Answer, "item">[];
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
  /** What the judges' answers changed. Only where there were any to read. */
  repaired?: Repair[];
  /** How many labels stayed although models call them wrong, since they lie outside the training split. */
  withheld?: number;
}
