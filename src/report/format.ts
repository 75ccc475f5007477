import { basename, isAbsolute } from "node:path";
import type { Interval } from "../metrics/inference.js";
import type { Spread } from "../metrics/statistics.js";
import type { Encoding } from "../records/excerpt.js";
import type { SetFacts } from "../records/judgement.js";
import type { Calibration } from "../records/tuning.js";
import { groupBy } from "../support/group-by.js";
import { counted, listOf, sentences, shellWord } from "../support/text.js";

/** A dash stands for an undefined value. */
export function formatMetric(value: number | null | undefined, digits = 3): string {
  return value === null || value === undefined ? "–" : value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
}

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

/** Two scores, with enough digits to tell them apart. */
export function formatApart(a: number, b: number): string[] {
  const firstDifferent = Math.ceil(-Math.log10(Math.abs(a - b)));
  return [a, b].map((score) => formatMetric(score, Math.min(Math.max(3, firstDifferent + 1), 9)));
}

export function formatSpread({ mean, sd }: Spread): string {
  return sd === null ? formatMetric(mean) : `${formatMetric(mean)} ± ${formatMetric(sd)}`;
}

export function formatInterval(interval: Interval | null | undefined): string {
  return interval ? `${formatMetric(interval[0])} to ${formatMetric(interval[1])}` : "–";
}

/** A value, with its interval where it has one. */
export interface Estimated {
  estimate: number;
  interval?: Interval;
}

export function formatEstimate(value: Estimated | null): string {
  return `${formatMetric(value?.estimate)}${value?.interval ? ` (${formatInterval(value.interval)})` : ""}`;
}

/** Three digits of a threshold, which may be tiny where few rows are vulnerable. */
export function formatThreshold(threshold: number | null): string {
  return String(Number(threshold?.toPrecision(3)));
}

/** Such as `U+6F22`, for a character that cannot be shown. */
export function codePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

export function formatP(p: number): string {
  return p < 0.001 ? "<0.001" : p.toFixed(3);
}

/** The digits of `formatMetric`, in percent. Rounding the product alone could end in another digit. */
export function formatPercent(value: number | null | undefined): string {
  return formatMetric(value && 100 * Number(value.toFixed(3)), 1);
}

export function formatShare(share: number): string {
  return `${formatPercent(share)}%`;
}

/** A share that the user set, with all its digits: `20%` or `0.05%`. */
export function formatGivenShare(share: number): string {
  return `${Number((100 * share).toPrecision(6))}%`;
}

export { counted, listOf };

export function formatCalibration({ method, temperature, bias }: Calibration): string {
  const scale = `temperature ${formatMetric(temperature)}`;
  return method === "platt" ? `Platt scaling (${scale}, bias ${formatMetric(bias)})` : scale;
}

export function describeRows({ rows, vulnerable, pairs, groupBy }: SetFacts): string {
  const paired = pairs > 0 ? `, ${counted(pairs, "pair")}` : "";
  return `${counted(rows, groupBy ? "group" : "row")}, ${formatCount(vulnerable)} vulnerable${paired}`;
}

/** A duration in its two largest units, such as `3 h 20 min`. */
export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  if (whole < 172_800) return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
  return `${Math.floor(whole / 86_400)} d ${Math.floor((whole % 86_400) / 3600)} h`;
}

export function shellCommand(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}

/** A folder is known by its last name, and a hub id in full. */
export function tokenizerLabel(name: string): string {
  return isAbsolute(name) || name.startsWith(".") ? basename(name) : name;
}

/** What follows a tokenizer's name, such as `at 512 tokens` or `in windows of 128 tokens with compact text`. */
export function describeInput({ reading, maxLength, text, prefix }: Encoding): string {
  const form = listOf(sentences([text === "compact" && "compact text", prefix === "encoder-only" && "the prefix"]));
  return `${reading === "windows" ? "in windows of" : "at"} ${maxLength} tokens${form && ` with ${form}`}`;
}

/** Each distinct remark once, with the names that it applies to. `names` is null if it applies to all `count` of them. */
export function sharedRemarks(remarks: readonly { name: string; text: string }[], count: number) {
  return [...groupBy(remarks, ({ text }) => text)].map(([text, alike]) => {
    const names = new Set(alike.map(({ name }) => name));
    return { text, names: names.size < count ? listOf([...names]) : null };
  });
}
