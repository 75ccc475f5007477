import { basename } from "node:path";
import {
  type EncoderSettings,
  REMEDIES,
  REMEDY_NAMES,
  type RunSettings,
  remediesIn,
  STRATEGY_NAMES,
  type StrategyName,
} from "../records/run-settings.js";
import { hashOf } from "../support/hash.js";
import { slug } from "../support/text.js";
import { resolveStrategy } from "../train/strategies.js";
import { sourceOf } from "./grid.js";
import type { StudyData } from "./study-data.js";

/** Raise one with any change that alters what its runs compute, so that no older result is reused. */
const METHOD_VERSIONS = { encoder: 1, baseline: 1 };

export interface Run {
  id: string;
  /** Its folder's name. */
  name: string;
  settings: RunSettings;
}

/** The first strategy that does to this training set exactly what `strategy` does. */
export function canonicalStrategy(strategy: StrategyName, { inputs: { train } }: StudyData): StrategyName {
  const counts = { benign: train.rows - train.vulnerable, vulnerable: train.vulnerable };
  const effect = (name: StrategyName) => JSON.stringify(resolveStrategy(name, counts));
  return STRATEGY_NAMES.find((name) => effect(name) === effect(strategy)) ?? strategy;
}

/**
 * The run that these settings call for. Its id is a hash of all that affects its logits, and of no name or path.
 * A setting added later must be `undefined` here at its default, which leaves every id as it is.
 */
export function identify(asked: RunSettings, modelRevision: string | null, data: StudyData): Run {
  const settings = asked.kind === "encoder" ? { ...asked, strategy: canonicalStrategy(asked.strategy, data) } : asked;
  const id = hashOf({
    ...settings,
    ...(settings.kind === "encoder" && unsetDefaults(settings)),
    model: modelRevision ?? settings.model,
    method: METHOD_VERSIONS[settings.kind],
    inputs: Object.fromEntries(Object.entries(data.inputs).map(([set, file]) => [set, [file.sha256, file.paired]])),
    columns: Object.values(data.columns ?? {}).some(Boolean) ? data.columns : undefined,
  });
  return { id, name: `${readableName(settings)}_${id.slice(0, 12)}`, settings };
}

function unsetDefaults(settings: EncoderSettings): Record<string, undefined> {
  const names = REMEDY_NAMES.filter((name) => settings[name] === REMEDIES[name][0]);
  const idle = settings.reading === "head" ? ["trainWindows"] : [];
  return Object.fromEntries([...names, ...idle].map((name) => [name, undefined]));
}

function readableName(settings: RunSettings): string {
  if (settings.kind === "baseline") return settings.model;
  const { model, strategy, lr, maxLength, batchSize, epochs, seed } = settings;
  const recipe = `lr${lr.toExponential()}_L${maxLength}_b${batchSize}_e${epochs}`;
  return [slug(basename(sourceOf(model))), strategy, ...remediesIn(settings), recipe, `seed${seed}`].join("_");
}
