import { auditAsEncoded } from "../audit/audit-dataset.js";
import { splitFiles } from "../audit/corpus.js";
import type { LoadedEncoding } from "../audit/encodings.js";
import { extraOverlap, seenHashes } from "../audit/extra-overlap.js";
import type { DataFile } from "../data/row.js";
import { type Audit, auditSchema } from "../records/audit.js";
import { type Encoding, encodingSchema, wayOf } from "../records/excerpt.js";
import type { RunSettings } from "../records/run-settings.js";
import { readStored } from "../records/stored-json.js";
import { isExtraSet, studyFiles } from "../records/study-record.js";
import { plainText } from "../report/inline.js";
import { auditCautions } from "../report/views/audit/answer.js";
import { withLock } from "../support/claim.js";
import { nullIfDamaged } from "../support/errors.js";
import { atomicWriteJson } from "../support/files.js";
import { groupBy } from "../support/group-by.js";
import { publicName } from "../support/paths.js";
import type { PreparedStudy } from "./prepare-study.js";
import { type StudyData, seenFiles } from "./study-data.js";

/** The encodings of those runs that read tokens. */
export function encodingsOf(runs: readonly RunSettings[], { models }: PreparedStudy): LoadedEncoding[] {
  return runs.flatMap((settings) => {
    const tokenizer = models.get(settings.model)?.inputs?.encoder.tokenizer;
    const name = publicName(settings.model, models.keys());
    return tokenizer ? [{ encoding: encodingSchema.parse({ ...settings, tokenizer: name }), tokenizer }] : [];
  });
}

function extraFiles({ sets }: StudyData): [set: string, file: DataFile][] {
  return Object.entries(sets).filter(([set]) => isExtraSet(set));
}

/** Audits the study's data, unless its folder holds that very audit. */
export async function auditStudy(study: PreparedStudy): Promise<void> {
  const { folder, onProgress } = study;
  const path = studyFiles(folder).audit;
  const makeIfMissing = async () => {
    const earlier = await readStored(path, auditSchema).catch(nullIfDamaged);
    if (earlier && isAuditOf(study, earlier)) return;
    const fresh = await makeAudit(study);
    await atomicWriteJson(path, fresh);
    // The summary repeats this caution, but may be days away.
    const [worst] = auditCautions(fresh, study.data.inputs, study.record.plan);
    if (worst) onProgress?.({ type: "note", message: `From the audit: ${plainText(worst)}`, passing: fresh.synthetic });
  };
  const onWait = () => onProgress?.({ type: "note", message: "Waiting for another command's audit of the data." });
  await withLock(path, makeIfMissing, onWait);
}

async function makeAudit(study: PreparedStudy): Promise<Audit> {
  const { data, onProgress } = study;
  const options = { threads: study.settings.threads, onProgress };
  const audit = await auditAsEncoded(data.dataset, gridEncodings(study), options);
  const extraSets: Audit["extraSets"] = [];
  for (const [set, file] of extraFiles(data)) extraSets.push(await extraOverlap(set, file, seenFiles(data), options));
  return { ...audit, extraSets };
}

/** The encodings that the grid uses, which need not be every combination of its axes. */
function gridEncodings(study: PreparedStudy): LoadedEncoding[] {
  const runs = study.record.plan.map(({ settings }) => settings);
  const distinct = new Map(encodingsOf(runs, study).map((loaded) => [keyOf(loaded.encoding), loaded]));
  const alike = groupBy(distinct.values(), ({ encoding }) => `${encoding.tokenizer} ${wayOf(encoding)}`);
  return [...alike.values()].flatMap((group) => group.sort((a, b) => a.encoding.maxLength - b.encoding.maxLength));
}

function keyOf(encoding: Encoding): string {
  return `${encoding.tokenizer} ${encoding.maxLength} ${wayOf(encoding)}`;
}

function isAuditOf(study: PreparedStudy, { files, truncation, extraSets }: Audit): boolean {
  const seen = seenHashes(seenFiles(study.data));
  const wanted = [
    ...splitFiles(study.data.dataset).map(({ data }) => data.sha256),
    ...gridEncodings(study).map(({ encoding }) => keyOf(encoding)),
    ...extraFiles(study.data).map(([set, { sha256 }]) => [set, sha256, ...seen].join()),
  ];
  const covered = [
    ...files.map(({ sha256 }) => sha256),
    ...truncation.map(keyOf),
    ...extraSets.map((extra) => [extra.set, extra.sha256, ...extra.seen].join()),
  ];
  return wanted.every((item) => covered.includes(item)) && covered.every((item) => wanted.includes(item));
}
