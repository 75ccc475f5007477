import { basename } from "node:path/posix";
import { unescape as unescapeUri } from "node:querystring";
import { z } from "zod";
import { FUNCTION_FILE } from "../../languages/function-files.js";
import type { ToolReport } from "./findings.js";
import { nonFinding } from "./non-findings.js";
import { cweFields, cwesIn } from "./sarif-cwes.js";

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
        ...cweFields,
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
      ...cweFields,
    }),
    { error: "the tool gave no list of results, as one does that could not run" },
  ),
});
type Run = z.infer<typeof runSchema>;

const FILE_IN_TEXT = new RegExp(FUNCTION_FILE.source.slice(1, -1).replace("[\\w.-]+", "\\w+"), "g");

/** With `/` between its parts, and without a scheme or any `.` and `..`. */
export function pathOf(uri = ""): string {
  const parts = unescapeUri(uri.replace(/^file:/, "")).split(/[\\/]/);
  return parts.filter((part) => !/^\.{0,2}$/.test(part)).join("/");
}

function placeOf({ artifacts }: Run, [first]: z.infer<typeof locations>) {
  const { artifactLocation: { uri, index = -1 } = {}, region } = first?.physicalLocation ?? {};
  return { file: pathOf(uri ?? artifacts[index]?.location?.uri), line: Math.max(region?.startLine ?? 0, 0) || null };
}

/** Whether a result counts. A suppression comment in the code is ignored, since it came with the dataset. */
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
    const described = rules.get(id) ?? indexed;
    const level = result.level ?? described?.defaultConfiguration?.level ?? "warning";
    // Flawfinder's ids, such as FF1001, say nothing, and its messages begin with what they stand for.
    const rule = (driver.name === "Flawfinder" && /^\w+\/\w+(?=:)/.exec(result.message?.text ?? "")?.[0]) || id;
    const ownCwes = cwesIn(result);
    return {
      ...placeOf(run, result.locations),
      rule,
      level,
      rank: result.rank,
      cwes: ownCwes.length === 0 && described ? cwesIn(described) : ownCwes,
      other: nonFinding(driver.name, id, level),
    };
  });
}

/** What one run of a tool says, with each file as its path. */
function summaryOf(run: Run) {
  const results = resultsOf(run);
  const notices = run.invocations
    .flatMap((one) => [...one.toolExecutionNotifications, ...one.toolConfigurationNotifications])
    .map((notice) => ({ ...notice, file: placeOf(run, notice.locations).file }));
  return {
    tool: run.tool.driver.name,
    saysFailed: run.invocations.some((one) => !one.executionSuccessful),
    findings: results.filter(({ other }) => !other),
    /** The files of all its results, whether those stand or not. */
    withResults: run.results.map(({ locations }) => placeOf(run, locations).file),
    listed: run.artifacts.map(({ location }) => pathOf(location?.uri)),
    /** CodeQL's list of the files that it read. */
    extracted: notices.filter((one) => one.descriptor?.id?.endsWith("/successfully-extracted-files")).map(fileOf),
    withFaults: results.filter(({ other }) => other === "parse-fault").map(fileOf),
    /** The files in its warnings about its own work. */
    warnedOf: notices
      .filter(({ level }) => SEVERITIES[level] >= SEVERITIES.warning)
      .flatMap(({ file, message }) => [file, ...(message?.text?.match(FILE_IN_TEXT) ?? [])]),
  };
}
export type SarifRun = ReturnType<typeof summaryOf>;

const fileOf = ({ file }: { file: string }) => file;

/** Reads a log of SARIF 2.1.0 into what each of its runs found where. */
export const sarifSchema = z
  .object({ version: z.literal("2.1.0"), runs: z.array(runSchema).min(1) })
  .transform(({ runs }) => runs.map(summaryOf));

/** `nameOf` gives the name under which a path is reported. */
export function reportOf(runs: readonly SarifRun[], nameOf: (path: string) => string = basename): ToolReport {
  const findings = runs.flatMap((run) => run.findings);
  // Ranks are finer than levels, but on another scale, so all findings must have one. 1 is added so that rank 0 counts.
  const areRanked = findings.every(({ rank }) => rank >= 0);
  return {
    findings: findings.map(({ file, line, rule, level, rank, cwes }) => ({
      file: nameOf(file),
      line,
      rule,
      cwes,
      severity: areRanked ? 1 + rank : SEVERITIES[level],
    })),
    unparsed: runs.flatMap((run) => [...run.warnedOf, ...run.withFaults]).map((path) => nameOf(path)),
  };
}
