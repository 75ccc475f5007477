import { METRICS, type MetricName, metricNames } from "../../../metrics/metric-table.js";
import type { Result } from "../../../records/judgement.js";
import type { Slice } from "../../../records/slices.js";
import { capitalised, sentences, slug } from "../../../support/text.js";
import { withCweName } from "../../cwe-names.js";
import type { Blocks } from "../../document.js";
import type { Table } from "../../table.js";
import { countColumn, estimateColumn, tableOf, textColumn } from "../../table.js";
import type { ShownSet } from "./shown-set.js";
import { captionedForSet, estimateOf, hasYesNo, onVerdictRows, subjectsOf } from "./shown-set.js";

/** A table of slices with more rows can be searched. */
const SEARCHABLE = 12;
/** How many slices a table of several detectors has. */
const SLICES_OF_SEVERAL = 20;

const INTERVALS =
  " Of many 95% intervals, some miss by luck. A group is marked as worse than the others only after correction for that.";

const SLICINGS = new Map([
  ["cwe", { header: "CWE", caption: "The test functions, grouped by the kind of flaw." }],
  ["project", { header: "Project", caption: "The test functions, grouped by the project that they come from." }],
  ["length", { header: "Characters", caption: "The test functions, in groups of about equal size from the shortest." }],
]);

/** Some file systems take names for the same whatever their case. */
const fileWord = (column: string) => slug(column).toLowerCase();

/** A table for each column that parts the rows, and for any other a sentence that says why it has none. */
export function sliceTables(set: ShownSet): Blocks {
  const results = subjectsOf(set);
  const several = results.length > 1;
  const { withinLength: _, ...byColumn } = results[0]?.slices ?? {};
  return Object.entries<Slice[]>(byColumn).map(([key, { length: count }], place, all) => {
    const { header, caption } = SLICINGS.get(key) ?? { header: key, caption: `The test functions, grouped by ${key}.` };
    const noun = key === "cwe" ? "CWE" : key;
    if (count < 2) {
      const why = count === 0 ? "the data gives none" : "every row has the same";
      return { paragraph: `There is no table by ${noun} on ${set.name}, since ${why}.` };
    }
    const slicesOf = ({ slices }: Result): Slice[] => slices?.[key] ?? [];
    const shown = several ? Math.min(count, SLICES_OF_SEVERAL) : count;
    const rows = Array.from({ length: shown }, (_, place) =>
      results.map((result) => ({ ...slicesOf(result)[place], detector: result.name })),
    ).flat();
    const about = {
      name: `by-${fileWord(key)}${all.slice(place + 1).some(([other]) => fileWord(other) === fileWord(key)) ? `-${place + 1}` : ""}`,
      folder: "slices" as const,
      title: `By ${noun}, ${onVerdictRows(set)}`,
      caption: `${caption}${set.data.pairs > 0 ? " P-C and P-R count pairs." : ""}${set.data.resamples > 0 ? INTERVALS : ""}${shown < count ? ` The first ${shown} of the ${count} groups are shown, and the JSON has all.` : ""}`,
      names: several ? 2 : 1,
      filters: rows.length > SEARCHABLE ? sentences([several && "Detector"]) : undefined,
    };
    type Row = (typeof rows)[number];
    const figure = (header: string, metric: MetricName) =>
      estimateColumn<Row>(header, ({ metrics, intervals = {} }) => estimateOf({ metrics, intervals }, metric));
    const table = tableOf<Row>(about, rows, [
      {
        ...textColumn(header, ({ name }) => name),
        cell: ({ name }) => ({ text: withCweName(name), values: [name] }),
      },
      several && textColumn("Detector", ({ detector }) => detector),
      countColumn("Rows", (slice) => slice.rows),
      countColumn("Vulnerable", ({ vulnerable }) => vulnerable),
      ...metricNames(({ columnIn }) => columnIn?.includes("slices")).map((metric) =>
        figure(metric === "falsePositiveRate" ? "FPR" : capitalised(METRICS[metric].label), metric),
      ),
      hasYesNo(set) && figure("Bal. acc.", "balancedAccuracy"),
      set.data.pairs > 0 && countColumn("P-C", ({ pairs }) => pairs?.correct),
      set.data.pairs > 0 && countColumn("P-R", ({ pairs }) => pairs?.reversed),
      rows.some(({ gap }) => gap?.isWorse) && textColumn("Worse", ({ gap }) => (gap?.isWorse ? "yes" : null)),
    ]);
    return captionedForSet(set, table);
  });
}

/** How many of a column's slices a terminal shows. */
const SLICES_IN_BRIEF = 8;

/** The first slices of each column that the user named, by the metric that each detector is compared on. */
export function askedSlices(set: ShownSet): (Table | null)[] {
  const results = subjectsOf(set);
  return (set.data.asked?.slices ?? []).map((column) => {
    // The bands of length have the plain name.
    const slicesOf = ({ slices }: Result): Slice[] => slices?.[`${column} column`] ?? slices?.[column] ?? [];
    const all = results.length > 0 ? slicesOf(results[0]) : [];
    const rows = all.slice(0, SLICES_IN_BRIEF).flatMap((_, place) =>
      results.map((result) => {
        const slice = slicesOf(result)[place];
        const metric = slice.gap?.metric ?? (slice.vulnerable < slice.rows ? result.verdict.metric : "recall");
        return { ...slice, intervals: slice.intervals ?? {}, detector: result.name, metric };
      }),
    );
    const caption = all.length > SLICES_IN_BRIEF ? `Of ${all.length} slices, these have the most vulnerable rows.` : "";
    type Row = (typeof rows)[number];
    return tableOf<Row>({ title: `By ${column}, ${onVerdictRows(set)}`, caption }, rows, [
      textColumn(column, ({ name }) => name),
      results.length > 1 && textColumn("Detector", ({ detector }) => detector),
      countColumn("Rows", (slice) => slice.rows),
      countColumn("Vulnerable", ({ vulnerable }) => vulnerable),
      textColumn("Metric", ({ metric }) => METRICS[metric].label),
      estimateColumn("Value", (slice) => estimateOf(slice, slice.metric)),
      rows.some(({ gap }) => gap) && estimateColumn("Minus the others", ({ gap }) => gap),
    ]);
  });
}
