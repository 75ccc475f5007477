import { TOP_COUNTS, TOP_NAMES } from "../../../metrics/lines.js";
import type { LineFigures, LineFiguresByFix, LineResult, LineScores } from "../../../records/lines.js";
import { LINE_RIVAL_NAMES, LINE_RIVALS, type LineMetric } from "../../../records/lines.js";
import { sentences } from "../../../support/text.js";
import type { Labelled } from "../../charts/row-charts.js";
import type { Blocks } from "../../document.js";
import { counted, type Estimated } from "../../format.js";
import { type Captioned, estimateColumn, type Table, textColumn } from "../../table.js";
import { BASELINES, detectorTable, rowsWithRuns, type ShownSet } from "./shown-set.js";

type LineRow = Labelled & { lines: LineResult };

/** The detectors that name lines. */
function lineRowsOf(set: ShownSet): LineRow[] {
  return rowsWithRuns(set).flatMap(({ group, label, lines }) => (lines ? { group, label, lines } : []));
}

const decisive = (lines: LineResult): LineFiguresByFix => lines.unseen ?? lines;
const hasUnseen = ({ lines }: LineRow) => decisive(lines).functions < lines.functions;
const onVerdictRows = (set: ShownSet, lineRow: LineRow) =>
  `on ${hasUnseen(lineRow) ? "the unseen rows of " : ""}${set.name}`;

function formatIfa(ifa: Estimated | null): string {
  const lines = (count: number) => count.toLocaleString("en", { maximumFractionDigits: 1 });
  return ifa?.interval ? `${lines(ifa.estimate)} (${ifa.interval.map(lines).join(" to ")})` : "–";
}

/** The detectors and then the line baselines, on the functions that `part` picks. */
function figuresTable(set: ShownSet, about: Captioned, part: (lines: LineResult) => LineFigures | null): Table | null {
  const own = lineRowsOf(set).flatMap(({ lines, ...label }) => {
    const figures = part(lines);
    return figures ? { ...figures, ...label } : [];
  });
  if (own.length === 0) return null;
  const [{ baselines, functions }] = own;
  const rivals = LINE_RIVAL_NAMES.map((name) => ({ ...baselines[name], group: BASELINES, label: LINE_RIVALS[name] }));
  const caption = sentences([
    `How well the flawed lines are found in ${counted(functions, "vulnerable function")}, flagged or not, with 95% intervals.`,
    "The last rows are baselines, which order the lines by a simple rule.",
    about.caption,
  ]);
  type Row = Labelled & LineScores;
  const column = (header: string, name: LineMetric, format?: typeof formatIfa) =>
    estimateColumn<Row>(header, (row) => ({ estimate: row[name], interval: row.intervals[name] }), format);
  const tops = TOP_NAMES.map((name) => column(`Top-${TOP_COUNTS[name]}`, name));
  const columns = [...tops, column("Median IFA", "medianIfa", formatIfa)];
  return detectorTable<Row>(set, { ...about, caption: caption.join(" ") }, [...own, ...rivals], columns);
}

/** Each detector's verdict on its lines, and its figures on all the functions and on those whose fix only inserts. */
export function lineBlocks(set: ShownSet): Blocks {
  const rows = lineRowsOf(set);
  if (rows.length === 0) return null;
  const [first] = rows;
  const { withoutTruth, functions } = first.lines;
  const on = onVerdictRows(set, first);
  const caption =
    withoutTruth > 0 ? `Left out, since no flawed line is known: ${counted(withoutTruth, "function")}.` : "";
  const inserting = {
    name: "lines-only-inserts",
    title: `Lines ${on}, where the fix only inserts`,
    caption: "Such a fix changes no line, so the line after each insertion stands for it.",
  };
  return [
    figuresTable(set, { name: "lines", title: `Lines ${on}`, caption }, decisive),
    rows.map(({ group, label, lines: { verdict, silent } }) => ({
      lead: `${rows.length > 1 ? sentences([group, label]).join(" ") : "Lines"}:`,
      paragraph: sentences([
        verdict.reason,
        silent > 0 &&
          `It names no line in ${Math.ceil(silent).toLocaleString("en")} of all ${counted(functions, "function")}.`,
      ]).join(" "),
    })),
    figuresTable(set, inserting, (lines) => decisive(lines).onlyInserts),
  ];
}

/** Further tables on lines: the other kinds of fix, the paired differences, and the figures with training copies included. */
export function lineDetails(set: ShownSet): Blocks {
  const rows = lineRowsOf(set);
  if (rows.length === 0) return null;
  const leads = rows.flatMap(({ lines, ...label }) =>
    LINE_RIVAL_NAMES.map((rival) => ({ ...label, rival, ...decisive(lines).differences[rival] })),
  );
  type Lead = (typeof leads)[number];
  const on = onVerdictRows(set, rows[0]);
  const rest = { name: "lines-others", title: `Lines ${on}, without the fixes that only insert`, caption: "" };
  const about = {
    name: "line-differences",
    title: `Lines ${on}, against the simple rankings`,
    caption:
      "Each figure is the detector's minus that of a simple rule, with its 95% interval. Above zero, the detector does better.",
  };
  const withCopies = {
    name: "lines-with-copies",
    title: `Lines on all of ${set.name}`,
    caption: "Functions that are also in the training data count here.",
  };
  return [
    decisive(rows[0].lines).onlyInserts && figuresTable(set, rest, (lines) => decisive(lines).others),
    detectorTable<Lead>(set, about, leads, [
      textColumn("Minus", ({ rival }) => LINE_RIVALS[rival]),
      ...TOP_NAMES.map((name) => estimateColumn<Lead>(`Top-${TOP_COUNTS[name]}`, (lead) => lead[name])),
    ]),
    hasUnseen(rows[0]) && figuresTable(set, withCopies, (lines) => lines),
  ];
}
