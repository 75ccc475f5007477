import { METRICS } from "../../metrics/metric-table.js";
import { textsAt } from "../../records/notes.js";
import type { Power, PowerWithSeeds } from "../../records/power.js";
import { sentences } from "../../support/text.js";
import type { Document } from "../document.js";
import { counted, formatCount, formatMetric, formatShare, listOf } from "../format.js";
import { countColumn, numberColumn, shareColumn, tableOf, textColumn } from "../table.js";

const twoDigits = (value: number) => formatMetric(value, Math.max(3, 1 - Math.floor(Math.log10(value || 1))));

function needs(
  { gain, power, rowsNeeded, vulnerableNeeded, seedsNeeded, bySeeds, seeds }: Power,
  wanted: string,
): string[] {
  const seedsVary = bySeeds.length > 1;
  const withSeeds = seedsVary ? `With ${counted(seeds, "seed")} each` : "Here";
  return sentences([
    `${withSeeds}, a true gain of ${gain} is found ${formatShare(power ?? 0)} of the time.`,
    rowsNeeded
      ? `To find it ${wanted} of the time takes ${counted(rowsNeeded, "row")} like these, with ${vulnerableNeeded?.toLocaleString("en")} vulnerable.`
      : `No number of rows reaches ${wanted}${seedsVary ? `, because ${seeds} seeds vary too much` : ""}.`,
    seedsVary &&
      (seedsNeeded
        ? `On this set, it takes ${counted(seedsNeeded, "seed")}.`
        : "On this set no number of seeds is enough, because the rows are too few."),
  ]);
}

function basis({ assumed, data, seedSd, messages }: Power): string[] {
  return sentences([
    assumed
      ? `Assumed: normal scores with a ROC-AUC near ${assumed.auc} (--auc), which correlate by ${assumed.correlation} between the two detectors (--correlation)` +
        `${data.unit === "row" ? "" : ` and by ${assumed.unitCorrelation} within a ${data.unit} (--unit-correlation)`}. Two detectors' predictions would replace these guesses.`
      : "This holds for detectors that disagree as much as A and B do.",
    ...textsAt(messages, "warning", "note"),
    seedSd.length > 0 &&
      `Beyond the noise of the rows, seeds vary with a standard deviation of ${listOf(seedSd.map(twoDigits))}.`,
    `A gain is found when the two-sided test of compare passes at 5%. Here it resamples ${counted(data.units, data.unit)}.`,
  ]);
}

export function powerDocument(result: Power): Document {
  const { metric, gain, smallestGain, data, bySeeds } = result;
  const [wanted, label] = [`${Number((100 * result.wantedPower).toFixed(1))}%`, METRICS[metric].label];
  const set = `${counted(data.rows, "row")}, of which ${formatCount(data.vulnerable)} are vulnerable,`;
  const headline = `${set} show ${smallestGain === null ? `no gain in ${label}` : `a gain in ${label} of ${twoDigits(smallestGain)}`} at least ${wanted} of the time.`;
  const table = tableOf<PowerWithSeeds>(
    { title: "By the number of seeds of each detector" },
    bySeeds.length > 1 ? bySeeds : [],
    [
      countColumn("Seeds", ({ seeds }) => seeds),
      numberColumn("Smallest gain", (own) => own.smallestGain, twoDigits),
      gain !== null && shareColumn(`Power at ${gain}`, ({ power }) => power),
      gain !== null &&
        textColumn("Rows needed", ({ rowsNeeded }) => rowsNeeded?.toLocaleString("en") ?? "none suffice"),
    ],
  );
  const paragraph =
    gain === null ? "Add --gain for the rows and seeds that a gain needs." : needs(result, wanted).join(" ");
  const cautions = { list: basis(result), callout: "Keep in mind" };
  return { summary: [{ headline }, { paragraph }, table, cautions], sections: [] };
}
