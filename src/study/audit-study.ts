import { existsSync } from "node:fs";
import { auditDataset } from "../audit/audit-dataset.js";
import { type Audit, auditSchema } from "../records/audit.js";
import { studyFiles } from "../records/study-record.js";
import { auditHeadlines } from "../report/audit-text.js";
import { atomicWriteJson } from "../support/atomic-write.js";
import { withLock } from "../support/lock.js";
import { readJson } from "../support/read-json.js";
import type { PreparedStudy } from "./prepare-study.js";

/** The study's own tokenizers and lengths. */
export function windowsOf({ readers, settings }: PreparedStudy) {
  const tokenizers = [...readers].map(([name, { encoder }]) => ({ name, tokenizer: encoder.tokenizer }));
  return { tokenizers, maxLengths: settings.maxLength };
}

/** Audits the study's data, unless its folder holds that very audit. */
export async function auditStudy(study: PreparedStudy): Promise<void> {
  const { folder, data, onProgress } = study;
  const path = studyFiles(folder).audit;
  const readOrMake = async () => {
    const earlier = existsSync(path) ? await readJson(path, auditSchema) : null;
    if (earlier && isAuditOf(study, earlier)) return earlier;
    const fresh = await auditDataset(data.dataset, { ...windowsOf(study), onProgress });
    await atomicWriteJson(path, fresh);
    return fresh;
  };
  const onWait = () => onProgress?.({ type: "note", message: "Waiting for another command's audit of the data." });
  const audit = await withLock(path, readOrMake, onWait);
  onProgress?.({ type: "note", message: `${auditHeadlines(audit)}\n` });
}

function isAuditOf(study: PreparedStudy, { files, truncation }: Audit): boolean {
  const { tokenizers, maxLengths } = windowsOf(study);
  const datasetFiles = Object.values(study.data.dataset.splits).flatMap(({ full, paired }) =>
    [full ?? [], paired ?? []].flat(),
  );
  const hashes = (described: readonly { sha256: string }[]) => described.map(({ sha256 }) => sha256);
  const wanted = tokenizers.flatMap(({ name }) => maxLengths.map((length) => `${name} ${length}`));
  const measured = truncation.map(({ tokenizer, maxLength }) => `${tokenizer} ${maxLength}`);
  return sameItems(hashes(files), hashes(datasetFiles)) && sameItems(wanted, measured);
}

function sameItems(a: readonly string[], b: readonly string[]): boolean {
  return a.every((item) => b.includes(item)) && b.every((item) => a.includes(item));
}
