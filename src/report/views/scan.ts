import { isSarifName } from "../../detectors/analysers/sarif.js";
import type { Scan } from "../../records/scan.js";
import { atomicWrite, checkOutputPath } from "../../support/files.js";
import { printable, sentences } from "../../support/text.js";
import type { Page } from "../document.js";
import { counted, formatCount } from "../format.js";
import { oneLine, paragraphs, renderText } from "../render/text.js";
import { writePage } from "../render/write-files.js";
import { type Column, countColumn, numberColumn, tableOf, textColumn } from "../table.js";
import { contextAccount } from "./context.js";
import { scanSarif } from "./scan-sarif.js";
import { countStatements, describeFault, describeMatch } from "./scan-statements.js";

const LINES_SHOWN = 3;
/** A terminal shows this many known fixes. */
const FIXES_IN_TERMINAL = 5;

const TEXT_OPENING = "vulnassay scan, with the model";

function answerOf({ counts: { scored, flagged, noWorse }, model, since, functions, unanswered }: Scan): string {
  const all = `${counted(scored, since ? "changed function" : "function")}${noWorse > 0 && model.flagsBy ? " as new or worse" : ""}`;
  const gap = unanswered.length > 0 ? `gave no full answer for ${counted(unanswered.length, "function")}` : "";
  if (scored === 0) return gap ? `${model.name} ${gap}, and scored none.` : "There was no function to score.";
  const answer = model.flagsBy
    ? `${model.name} flags ${formatCount(flagged)} of ${all}.`
    : `${model.name} ranked ${all}, and ${formatCount(functions.length)} are listed.`;
  return gap ? `${answer} It ${gap}.` : answer;
}

/** The ranking, the known fixes that are lacking, what is known of the model, and what was not parsed. */
export function scanDocument(scan: Scan, isPage = false): Page {
  const { model, root, functions, unanswered, unparsed, unscored } = scan;
  const placeOf = ({ file, line }: { file: string; line: number }) => `${file}:${line}`;
  const hasScores = functions.some(({ probability }) => probability === null);
  const matches = functions.flatMap((found) =>
    (found.matches ?? []).map((match) => {
      const { sentence, diff } = describeMatch(found, match);
      const fix = isPage ? { diff: { ...match.fix, stops: [] } } : { code: diff };
      return [{ lead: `${found.file}:`, paragraph: sentence }, fix];
    }),
  );
  const columns: (Column<Scan["functions"][number]> | false)[] = [
    countColumn("Rank", ({ rank }) => rank),
    matches.length === 0 && numberColumn(hasScores ? "Score" : "Probability", ({ score }) => score),
    functions.some((own) => own.scoreBefore != null && !own.matches) &&
      numberColumn("Before", (own) => own.scoreBefore),
    textColumn("Flagged", ({ flagged }) => (flagged ? "yes" : "no")),
    textColumn("Where", placeOf),
    textColumn("Function", ({ name }) => name),
    functions.some(({ lines }) => lines.length > 0) &&
      textColumn("Lines", ({ topLine, lines }) =>
        [...new Set([topLine ?? [], lines].flat())].slice(0, LINES_SHOWN).join(", "),
      ),
    functions.some(({ findings }) => findings) &&
      textColumn("Worst finding", ({ findings }) => findings?.[0]?.rule ?? ""),
    matches.length > 0 &&
      textColumn("CVE", (own) => [...new Set(own.matches?.flatMap(({ cve }) => cve ?? []))].join(", ")),
  ];
  const answer = [
    { headline: answerOf(scan) },
    { paragraph: [...countStatements(scan), `Paths are from ${root}`].join(" ") },
  ];
  const about = { name: "ranking", title: isPage ? "The listed functions" : "", names: columns.length };
  const ranking = tableOf(about, functions, columns);
  const trainedAs = sentences([model.trainedAs && `The model was trained as ${model.trainedAs}.`]);
  const reasons = sentences([model.measured?.verdict.reason, model.measured?.pairedVerdict?.reason]);
  const ofModel = model.summary.map((text) => reasons.reduce((rest, reason) => rest.replace(reason, ""), text).trim());
  const cautions = sentences([
    unparsed.length > 0 && `${counted(unparsed.length, "path")} could not be fully parsed, which --verbose lists.`,
    matches.length > FIXES_IN_TERMINAL && `It shows ${FIXES_IN_TERMINAL} fixes at most. --verbose has all.`,
  ]);
  const context = scan.context && contextAccount(scan.context);
  const faults = [
    tableOf({ name: "unanswered", title: "Functions unanswered or not parsed", names: 2 }, unanswered, [
      textColumn("Where", placeOf),
      textColumn("Function", ({ name }) => name),
    ]),
    tableOf({ name: "unparsed", title: "Paths not fully parsed", names: 2 }, unparsed, [
      textColumn("Path", ({ file }) => file),
      textColumn("Why", describeFault),
    ]),
  ];
  const outside = unscored.map((own) => `${placeOf(own)}${own.removed ? ", removed" : ""}: ${own.text}`);
  const callout = `Not scored: ${counted(outside.length, "change")} outside the functions`;
  const notScored = { list: outside, callout };
  return {
    kind: "scan",
    title: `Scan with ${model.name}`,
    subtitle: scan.since ? `Changes since ${scan.since.ref}` : counted(scan.counts.files, "file"),
    summary: [
      answer,
      ranking,
      matches.slice(0, FIXES_IN_TERMINAL),
      { paragraph: sentences(ofModel).join(" ") },
      notScored,
      { list: cautions, callout: "Keep in mind" },
    ],
    sections: [
      { title: "Ranking", blocks: [answer, { list: [...trainedAs, ...model.summary] }, ranking] },
      { title: "Known fixes", blocks: matches },
      { title: "Context", blocks: context ? [context.table, { list: context.cautions }] : [] },
      { title: "Gaps", blocks: [faults, notScored] },
    ],
  };
}

/** Writes a scan as one self-contained page. It replaces no file but an earlier page. */
export function writeScanPage(path: string, scan: Scan): Promise<void> {
  return writePage(path, scanDocument(scan, true));
}

function scanText(scan: Scan): string {
  return paragraphs(oneLine(`${TEXT_OPENING} ${scan.model.name}`), renderText(scanDocument(scan), { verbose: true }));
}

const FORMATS = {
  table: scanText,
  json: (scan: Scan) => JSON.stringify(scan, null, 2),
  sarif: (scan: Scan) => JSON.stringify(scanSarif(scan), null, 2),
};
export type ScanFormat = keyof typeof FORMATS;
export const SCAN_FORMATS = Object.keys(FORMATS) as ScanFormat[];

const JSON_OPENING = /^\{\s*"(?:tool": "vulnassay scan"|\$schema".*"driver": \{\s*"name": "vulnassay")/s;

export function formatScan(scan: Scan, format: ScanFormat): string {
  return `${printable(FORMATS[format](scan))}\n`;
}

/** Refuses a path that holds anything but an earlier scan. Call it before long work. */
export function checkScanPath(path: string): Promise<void> {
  return checkOutputPath(path, "scan", (opening) => opening.startsWith(TEXT_OPENING) || JSON_OPENING.test(opening));
}

/** Without a format, the file's extension chooses: `.sarif`, `.sarif.json`, `.json`, or else the table. */
export async function writeScan(path: string, scan: Scan, format: ScanFormat = formatOfName(path)): Promise<void> {
  await checkScanPath(path);
  await atomicWrite(path, formatScan(scan, format));
}

export function formatOfName(path: string): ScanFormat {
  if (isSarifName(path)) return "sarif";
  return /\.json$/i.test(path) ? "json" : "table";
}
