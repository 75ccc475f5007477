import { existsSync } from "node:fs";
import { auditAsEncoded } from "../audit/audit-dataset.js";
import { splitFiles } from "../audit/corpus.js";
import type { LoadedEncoding } from "../audit/encodings.js";
import { seenHashes } from "../audit/extra-overlap.js";
import { type Audit, auditSchema } from "../records/audit.js";
import { type Encoding, wayOf } from "../records/encoding.js";
import type { EncoderSettings } from "../records/run-settings.js";
import { studyFiles } from "../records/study-record.js";
import { auditHeadlines } from "../report/audit-text.js";
import { withLock } from "../support/claim.js";
import { atomicWriteJson, readJson } from "../support/files.js";
import { groupBy } from "../support/group-by.js";
import { extraFiles, extraOverlaps, seenFiles } from "./extra-sets.js";
import type { PreparedStudy } from "./prepare-study.js";

/** How one of a study's runs turns a function into input. */
export function encodingOf(settings: EncoderSettings, { readers }: PreparedStudy): LoadedEncoding {
  const { model, maxLength, reading, text, prefix } = settings;
  const reader = readers.get(model);
  if (!reader) throw new Error(`encodingOf: the study has not prepared ${model}`);
  return { encoding: { tokenizer: model, maxLength, reading, text, prefix }, tokenizer: reader.encoder.tokenizer };
}

/** Audits the study's data, unless its folder holds that very audit. */
export async function auditStudy(study: PreparedStudy): Promise<void> {
  const { folder, onProgress } = study;
  const path = studyFiles(folder).audit;
  const readOrMake = async () => {
    const earlier = existsSync(path) ? await readJson(path, auditSchema) : null;
    if (earlier && isAuditOf(study, earlier)) return earlier;
    const fresh = await makeAudit(study);
    await atomicWriteJson(path, fresh);
    return fresh;
  };
  const onWait = () => onProgress?.({ type: "note", message: "Waiting for another command's audit of the data." });
  const audit = await withLock(path, readOrMake, onWait);
  onProgress?.({ type: "note", message: `${auditHeadlines(audit)}\n` });
}

async function makeAudit(study: PreparedStudy): Promise<Audit> {
  const { data, onProgress } = study;
  const audit = await auditAsEncoded(data.dataset, gridEncodings(study), { onProgress });
  return { ...audit, extraSets: extraOverlaps(data, onProgress) };
}

/** Those that the grid uses, which need not be every combination of its axes. */
function gridEncodings(study: PreparedStudy): LoadedEncoding[] {
  const used = study.record.plan.flatMap(({ settings }) =>
    settings.kind === "encoder" ? [encodingOf(settings, study)] : [],
  );
  const distinct = new Map(used.map((loaded) => [keyOf(loaded.encoding), loaded]));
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
