import type { Interval } from "../../metrics/inference.js";
import { isAdvice, textsAt } from "../../records/notes.js";
import type { CheckedFigures, Fit, Reading, Reported } from "../../records/reported.js";
import { FIGURE_NAMES, FIGURES } from "../../records/reported-figures.js";
import { capitalised, sentences } from "../../support/text.js";
import type { Document } from "../document.js";
import { counted, formatCount, formatMetric, formatShare, listOf } from "../format.js";
import { tableOf, textColumn } from "../table.js";

const CHANGES: Partial<Record<Reading["averaging" | "rounding"], string>> = {
  benign: "benign as the positive class",
  macro: "macro averages",
  weighted: "weighted averages",
  micro: "micro averages",
  truncated: "truncated digits",
  offByOne: "last digits off by one",
};

const span = (range: Interval, format: (value: number) => string = formatMetric) =>
  [...new Set(range.map((end) => format(end)))].join(" to ");

function describeReading({ averaging, rounding, set, rows }: Reading): string {
  return listOf(
    sentences([
      CHANGES[averaging],
      set === "balanced" && `a balanced set of ${counted(rows, "row")}`,
      CHANGES[rounding],
    ]),
  );
}

function fitTable(fits: readonly (Fit & { name: string })[]) {
  const rows = fits.flatMap(({ ranges, ...rest }) => (ranges ? { ranges, ...rest } : []));
  type Row = (typeof rows)[number];
  return tableOf<Row>({ title: "The matrices that fit" }, rows, [
    textColumn("Detector", ({ name }) => name),
    textColumn("Matrices", ({ count }) => formatCount(count)),
    ...(["tp", "fp"] as const).map((cell) =>
      textColumn<Row>(cell.toUpperCase(), ({ ranges }) => span(ranges[cell], formatCount)),
    ),
    textColumn("MCC", ({ ranges }) => span(ranges.mcc)),
    textColumn("Balanced acc.", ({ ranges }) => span(ranges.balancedAccuracy)),
  ]);
}

/** A table of the paper's figures and those that follow from them, with the reference detectors' figures below. */
function figureTable({ results, references }: Reported) {
  const given = (name: string) => results.find(({ figures }) => name in figures)?.figures[name];
  const implied = results.some(({ ranges }) => ranges) ? ["mcc", "balancedAccuracy"] : [];
  const names = FIGURE_NAMES.filter((name) => given(name) || implied.includes(name));
  const rows = [
    ...results.map(({ name, figures, ranges }) => {
      const known = ranges && { mcc: span(ranges.mcc), balancedAccuracy: span(ranges.balancedAccuracy) };
      return { name, figures: { ...known, ...figures } as CheckedFigures["figures"] };
    }),
    ...references,
  ];
  return tableOf({ title: "The figures, beside simple rules on the same set" }, rows, [
    textColumn("Detector", ({ name }) => name),
    ...names.map((name) =>
      textColumn<(typeof rows)[number]>(capitalised(FIGURES[name].label), ({ figures }) => {
        const value = figures[name] ?? null;
        return typeof value === "number" ? (/[%/]/.test(given(name) ?? "") ? formatShare : formatMetric)(value) : value;
      }),
    ),
  ]);
}

function headlineOf({ results, consistent, count = 0, data }: Reported): string {
  const set = `on ${counted(data.rows, "row")}, of which ${formatCount(data.vulnerable)} are vulnerable`;
  const fitting = results.filter((result) => result.consistent).length;
  if (results.length > 1)
    return `The figures of ${fitting} of ${results.length} detectors fit a confusion matrix ${set}.`;
  if (consistent === null)
    return `These means are those of no single run ${set}, and need not be. Whether several runs can give them is not checked.`;
  const matrices =
    count > 1 ? `${formatCount(count)} confusion matrices give` : `${count ? "One" : "No"} confusion matrix gives`;
  return `${matrices} these figures ${set}.`;
}

export function reportedDocument(result: Reported): Document {
  const { results, messages } = result;
  const explain = ({ name, clash, figures, otherReadings }: CheckedFigures) => {
    const clashing = listOf(clash.map((figure) => `${FIGURES[figure].label} ${figures[figure]}`));
    const others = listOf(
      otherReadings.map((reading) => `with ${describeReading(reading)}`),
      "disjunction",
    );
    const rest = others ? `The figures do fit ${others}.` : "No other usual reading fits either.";
    return `${name}: no matrix has ${clashing}${clash.length > 1 ? " together" : ""}. ${rest}`;
  };
  const fits = results.flatMap((own) => [
    own,
    ...own.otherReadings.map((reading) => ({ ...reading, name: `${own.name}, with ${describeReading(reading)}` })),
  ]);
  const adviceLast = messages.toSorted((a, b) => Number(isAdvice(a)) - Number(isAdvice(b)));
  const summary = [
    { headline: headlineOf(result) },
    { list: results.filter(({ consistent }) => consistent === false).map(explain) },
    fitTable(fits),
    figureTable(result),
    { list: textsAt(adviceLast, "warning", "note"), callout: "Keep in mind" },
  ];
  return { summary, sections: [] };
}
