import type * as library from "../index.js";
import { blocksIn, type Document } from "../report/document.js";
import { type EvaluatedJson, evaluatedFrom } from "../report/json.js";
import { notebookHtml } from "../report/render/notebook.js";
import { tableValues } from "../report/render/table-files.js";
import { renderText } from "../report/render/text.js";
import { auditDocument } from "../report/views/audit/audit-document.js";
import { cleanDocument } from "../report/views/clean.js";
import { contextDocument } from "../report/views/context.js";
import { evaluationDocument } from "../report/views/evaluation.js";
import { mineDocument } from "../report/views/mine.js";
import { powerDocument } from "../report/views/power.js";
import { probeDocument, rewritesDocument } from "../report/views/probe.js";
import { reportedDocument } from "../report/views/reported.js";
import { dealDocument } from "../report/views/review-deal.js";
import { describeModelReview, estimateDocument } from "../report/views/review-estimate.js";
import { scanDocument } from "../report/views/scan.js";
import { splitDocument } from "../report/views/split.js";
import { runDocument, studyDocument } from "../report/views/study/study-document.js";
import { storedStudy } from "../study/finish-study.js";
import type { Call } from "./values.js";

type Library = typeof library;
type View<Name extends keyof Library> = Library[Name] extends (...given: infer Given) => infer Result
  ? (result: Awaited<Result>, ...given: Given) => Document | Promise<Document>
  : never;

const ofEvaluation = (json: EvaluatedJson) => evaluationDocument(evaluatedFrom(json));
const ofStudy = async (study: library.JudgedStudy, folder: string) => studyDocument(study, await storedStudy(folder));

const VIEWS: { [Name in keyof Library]?: View<Name> } = {
  evaluate: ofEvaluation,
  evaluateSets: ofEvaluation,
  compare: ofEvaluation,
  runStudy: (study) => ofStudy(study, study.folder),
  reportStudy: ofStudy,
  summarizeStudy: ofStudy,
  trainDetector: (result) => runDocument(result),
  auditDataset: (audit) => auditDocument(audit),
  cleanDataset: (manifest, _, { out }) => cleanDocument(manifest, out),
  dealReview: (deal, { out }) => dealDocument(deal, out),
  estimateNoise: estimateDocument,
  judgeReview: (judged) => ({ summary: { paragraph: describeModelReview(judged) }, sections: [] }),
  splitDataset: (manifest, _, { out }) => splitDocument(manifest, out),
  mineRepository: (manifest, { out }) => mineDocument(manifest, out),
  addContext: (result, { out }) => contextDocument(result, out),
  probe: (probe) => probeDocument(probe),
  writeRewrites: rewritesDocument,
  scan: (scan) => scanDocument(scan),
  reported: reportedDocument,
  power: powerDocument,
};

/** A result's summary for a terminal and for a notebook, and the values of its tables. Null where it has no document. */
export async function viewOf({ name, of, arguments: given }: Call, result: unknown) {
  const view = VIEWS[name as keyof Library] as ((...given: unknown[]) => Document | Promise<Document>) | undefined;
  if (!view || of) return null;
  const document = await view(result, ...given);
  const tables = blocksIn([document.sections.map(({ blocks }) => blocks), document.summary])
    .filter((block) => "rows" in block)
    .map((table) => ({ ...tableValues(table), name: table.name || "summary" }));
  return { text: renderText(document), html: notebookHtml(document), tables };
}
