import type { CheckName } from "../../records/audit.js";
import { brokenFunction } from "./broken-function.js";
import type { Check } from "./check.js";
import { cosmeticFix } from "./cosmetic-fix.js";
import { duplicate } from "./duplicate.js";
import { labelConflict } from "./label-conflict.js";
import { mismatchedPair } from "./mismatched-pair.js";
import { nearDuplicate } from "./near-duplicate.js";
import { sharedCommit } from "./shared-commit.js";
import { tangledCommit } from "./tangled-commit.js";

export const CHECKS: Record<CheckName, Check> = {
  duplicate,
  "near-duplicate": nearDuplicate,
  "label-conflict": labelConflict,
  "shared-commit": sharedCommit,
  "cosmetic-fix": cosmeticFix,
  "tangled-commit": tangledCommit,
  "mismatched-pair": mismatchedPair,
  "broken-function": brokenFunction,
};
