import { z } from "zod";
import type { DataFile, Row } from "../../data/row.js";
import { FUNCTION_FILE, functionFileNames } from "../../languages/function-files.js";
import { InputError } from "../../support/errors.js";
import { readJson } from "../../support/files.js";
import { sentences } from "../../support/text.js";
import type { Predicted } from "../detector.js";
import { readingsOf, scoreFindings, type ToolReport } from "./findings.js";
import { COMPILER, nonFinding } from "./non-findings.js";

const SEVERITIES = { none: 0.5, note: 1, warning: 2, error: 3 };

/** Tools also write levels that SARIF lacks, such as Infer's `info` and `advice`. */
function nearestLevel(word: string): keyof typeof SEVERITIES {
  if (/^none$/i.test(word)) return "none";
  if (/^(error|fatal|critical|high)/i.test(word)) return "error";
  return /^(warn|medium|moderate)/i.test(word) ? "warning" : "note";
}

const level = z.string().transform(nearestLevel);
const artifactLocation = z.object({ uri: z.string().optional(), index: z.int().optional() });
const physicalLocation = z.object({
  artifactLocation: artifactLocation.optional(),
  region: z.object({ startLine: z.int().optional() }).optional(),
});
const locations = z.array(z.object({ physicalLocation: physicalLocation.optional() })).default([]);
const component = z.object({
  name: z.string(),
  rules: z
    .array(
      z.object({
        id: z.string(),
        defaultConfiguration: z.object({ level: level.optional() }).optional(),
      }),
    )
    .default([]),
});
const notifications = z
  .array(
    z.object({
      descriptor: z.object({ id: z.string().optional() }).optional(),
      level: level.default("warning"),
      message: z.object({ text: z.string().optional() }).optional(),
      locations,
    }),
  )
  .default([]);

const runSchema = z.object({
  tool: z.object({ driver: component, extensions: z.array(component).default([]) }),
  artifacts: z.array(z.object({ location: artifactLocation.optional() })).default([]),
  invocations: z
    .array(
      z.object({
        executionSuccessful: z.boolean(),
        toolExecutionNotifications: notifications,
        toolConfigurationNotifications: notifications,
      }),
    )
    .default([]),
  results: z.array(
    z.object({
      ruleId: z.string().optional(),
      ruleIndex: z.int().optional(),
      rule: z.object({ id: z.string().optional() }).optional(),
      message: z.object({ text: z.string().optional() }).optional(),
      kind: z.string().default("fail"),
      level: level.optional(),
      rank: z.number().default(-1),
      baselineState: z.string().optional(),
      suppressions: z
        .array(z.object({ kind: z.string().optional(), status: z.string().default("accepted") }))
        .nullish(),
      locations,
    }),
    { error: "the tool gave no list of results, as one does that could not run" },
  ),
});
type Run = z.infer<typeof runSchema>;

/** The part of SARIF 2.1.0 that says what was found where. */
export const sarifSchema = z.object({ version: z.literal("2.1.0"), runs: z.array(runSchema).min(1) });

const FILE_IN_TEXT = new RegExp(FUNCTION_FILE.source.slice(1, -1).replace("[\\w.-]+", "\\w+"), "g");

function placeOf({ artifacts }: Run, [first]: z.infer<typeof locations>) {
  const { artifactLocation: { uri, index = -1 } = {}, region } = first?.physicalLocation ?? {};
  const path = uri ?? artifacts[index]?.location?.uri ?? "";
  return { file: path.split(/[\\/]|%5c/i).at(-1) ?? "", line: Math.max(region?.startLine ?? 0, 0) || null };
}

/** A comment in the code suppresses nothing, since it came with the dataset. */
function stands({ kind, baselineState, suppressions }: Run["results"][number]): boolean {
  return (
    !/^(pass|notApplicable|informational)$/.test(kind) &&
    baselineState !== "absent" &&
    !suppressions?.some((one) => one.status === "accepted" && one.kind !== "inSource")
  );
}

function resultsOf(run: Run) {
  const { driver, extensions } = run.tool;
  const rules = new Map([driver, ...extensions].flatMap((one) => one.rules).map((rule) => [rule.id, rule]));
  return run.results.filter(stands).map((result) => {
    const indexed = driver.rules[result.ruleIndex ?? -1];
    const id = result.ruleId ?? result.rule?.id ?? indexed?.id ?? driver.name;
    const level = result.level ?? (rules.get(id) ?? indexed)?.defaultConfiguration?.level ?? "warning";
    // Flawfinder's ids, such as FF1001, say nothing, and its messages begin with what they stand for.
    const rule = (driver.name === "Flawfinder" && /^\w+\/\w+(?=:)/.exec(result.message?.text ?? "")?.[0]) || id;
    return {
      ...placeOf(run, result.locations),
      rule,
      level,
      rank: result.rank,
      other: nonFinding(driver.name, id, level),
    };
  });
}

function notificationsOf({ invocations }: Run) {
  return invocations.flatMap((one) => [...one.toolExecutionNotifications, ...one.toolConfigurationNotifications]);
}

/** The files that a run could not parse, by its results and by its warnings about its own work. */
function unparsedIn(run: Run): string[] {
  const notified = notificationsOf(run)
    .filter(({ level }) => SEVERITIES[level] >= SEVERITIES.warning)
    .flatMap(({ locations, message }) => [placeOf(run, locations).file, ...(message?.text?.match(FILE_IN_TEXT) ?? [])]);
  const faults = resultsOf(run).filter(({ other }) => other === "parse-fault");
  return [...notified.filter((file) => FUNCTION_FILE.test(file)), ...faults.map(({ file }) => file)];
}

/** The exported files that a run's results name. */
function filesIn(run: Run): Set<string> {
  return new Set(
    run.results.map(({ locations }) => placeOf(run, locations).file).filter((file) => FUNCTION_FILE.test(file)),
  );
}

/**
 * The files that were read, where the log shows that others may not have been. CodeQL lists them. Clang's analyser
 * writes a run for each file, and none for a file that does not compile.
 */
function filesRead(runs: readonly Run[], exported: number): string[] {
  const isRunPerFile =
    runs.length > 1 && runs.every((run) => COMPILER.test(run.tool.driver.name) && filesIn(run).size <= 1);
  if (isRunPerFile && runs.length < exported) return runs.flatMap((run) => [...filesIn(run)]);
  return runs.flatMap((run) =>
    notificationsOf(run)
      .filter(({ descriptor }) => descriptor?.id?.endsWith("/successfully-extracted-files"))
      .map(({ locations }) => placeOf(run, locations).file)
      .filter((file) => FUNCTION_FILE.test(file)),
  );
}

export function reportOf({ runs }: z.infer<typeof sarifSchema>): ToolReport {
  const results = runs.flatMap(resultsOf).filter(({ other }) => !other);
  // A rank is finer than a level, but the two share no scale. Even the rank 0 is worse than no finding.
  const areRanked = results.every(({ rank }) => rank >= 0);
  return {
    findings: results.map(({ file, line, rule, level, rank }) => ({
      file,
      line,
      rule,
      severity: areRanked ? 1 + rank : SEVERITIES[level],
    })),
    unparsed: runs.flatMap(unparsedIn),
  };
}

/** A compiler reads one file in a run, and says that it failed if that file has an error. */
function hasFailed(run: Run): boolean {
  const isExplained = filesIn(run).size === 1 && resultsOf(run).some(({ other }) => other === "parse-fault");
  return !isExplained && run.invocations.some((one) => !one.executionSuccessful);
}

export function isSarifName(path: string): boolean {
  return /\.sarif(?:\.json)?$/i.test(path);
}

/** The predictions of a tool that was run on what `export` wrote of `data`. */
export async function readSarif(path: string, data: DataFile<Row>): Promise<Predicted> {
  const sarif = await readJson(path, sarifSchema);
  const failed = sarif.runs.find(hasFailed);
  if (failed) {
    throw new InputError(
      `${path} says that ${failed.tool.driver.name} failed, so a file with no finding may never have been read. Run it again.`,
    );
  }
  const report = reportOf(sarif);
  const names = functionFileNames(data.rows);
  const known = new Set(names);
  const read = new Set(filesRead(sarif.runs, known.size));
  const named = [...report.findings.map(({ file }) => file), ...report.unparsed.filter(Boolean), ...read];
  const strays = named.filter((file) => !known.has(file));
  const other =
    strays.find((file) => FUNCTION_FILE.test(file)) ?? (strays.length === named.length ? strays.at(0) : undefined);
  if (other !== undefined) {
    throw new InputError(
      `${path} names the file ${JSON.stringify(other)}, which is not one of ${data.path}. Run the tool on the folder that ` +
        "`vulnassay export` writes from the same --data, with the same --sample and --language and this release.",
    );
  }
  const notes = sentences([
    strays.length > 0 && `Left out, since they name no exported file: ${strays.length} of its results.`,
    named.length === 0 && "It names no file, so nothing shows that the tool read this data.",
  ]);
  const origin = { file: path, kind: "any-scale", matchedBy: "file name", columns: {}, invalid: 0, notes } as const;
  const skipped = read.size > 0 ? names.filter((name) => !read.has(name)) : [];
  const readings = readingsOf({ ...report, unparsed: [...report.unparsed, ...skipped] }, names);
  return { ...scoreFindings(readings, data.rows), origin };
}
