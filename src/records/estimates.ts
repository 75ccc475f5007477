import { z } from "zod";

/** 95%, as [low, high]. */
export const intervalSchema = z.tuple([z.number(), z.number()]);

/** `p` is two-sided. */
export const estimateSchema = z.object({ estimate: z.number(), interval: intervalSchema, p: z.number() });

/** `adjustedP` is after Holm's correction over the table's rows. */
export const testSchema = estimateSchema.extend({ adjustedP: z.number() });
