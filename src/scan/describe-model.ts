import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { MeasuredFigures, ModelRecord } from "../records/model-record.js";
import { readRun } from "../records/run-record.js";
import type { Remedies } from "../records/run-settings.js";
import type { ScanModel } from "../records/scan.js";

/** The built-in sample's test files, which unlike any on disk have no extension. */
const SAMPLE_TEST = /^sample(?:-long)?_test(?:_paired)?$/;

/** All that a scan knows of how far its model can be trusted. */
export async function describeModel(
  name: string,
  record: ModelRecord | null,
  reading: Remedies["reading"],
): Promise<ScanModel> {
  if (!record) {
    return { name, trainedAs: null, calibration: null, threshold: 0.5, reading, measuredReading: null, measured: null };
  }
  const { settings, calibration, threshold } = record;
  return {
    name,
    trainedAs: settings.model,
    calibration,
    threshold,
    reading: settings.kind === "encoder" ? reading : null,
    measuredReading: settings.kind === "encoder" ? settings.reading : null,
    measured: record.measured ?? (await figuresOfRun(name, record)),
  };
}

/** For a model that holds no figures, those in the record of the very run that saved it, if that lies beside it. */
async function figuresOfRun(model: string, { runId, threshold }: ModelRecord): Promise<MeasuredFigures | null> {
  if (!existsSync(model)) return null;
  for (const folder of [model, dirname(realpathSync(model))]) {
    const run = await readRun(folder).catch(() => null);
    if (run?.state !== "done" || run.record.id !== runId) continue;
    const { inputs, scores } = run.record;
    const { test } = scores.sets;
    if (test.fittedOn !== "valid" || test.threshold !== threshold) return null;
    const { precision, recall, falsePositiveRate } = test.views.calibratedTuned.metrics;
    const rates = { precision, recall, falsePositiveRate, intervals: {} };
    const synthetic = SAMPLE_TEST.test(inputs.test.file);
    return { data: null, synthetic, ...inputs.test, ...rates, verdict: null, pairedVerdict: null };
  }
  return null;
}
