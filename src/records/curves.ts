import { z } from "zod";

const series = z.array(z.number());

/** Of 15 equal bins, those that hold a row. */
const reliabilitySchema = z.array(
  z.object({ bin: z.int(), rows: z.int(), meanProbability: z.number(), shareVulnerable: z.number() }),
);

/** What figures draw of one run on one set, thinned and rounded. */
export const curvesSchema = z.object({
  /** From (0, 0) to (1, 1), densest at low false-positive rates. Join the points with straight lines. */
  roc: z.object({ fpr: series, tpr: series }),
  /** By rising recall. Each precision holds back to the recall before it. */
  precisionRecall: z.object({ recall: series, precision: series }),
  /** `calibrated` is null where nothing was calibrated. */
  reliability: z.object({ raw: reliabilitySchema, calibrated: reliabilitySchema.nullable() }),
  /** The reported probabilities by class, over their own range. Bin i runs from `edges[i]` to `edges[i + 1]`. */
  histogram: z.object({ edges: series, benign: z.array(z.int()), vulnerable: z.array(z.int()) }),
  /** The pairs whose fix most outscores the vulnerable half, worst first, by the rows' positions. */
  wrongPairs: z.array(
    z.object({ vulnerable: z.int(), fixed: z.int(), vulnerableProbability: z.number(), fixedProbability: z.number() }),
  ),
});
export type Curves = z.infer<typeof curvesSchema>;
