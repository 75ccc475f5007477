import { z } from "zod";
import type { DataFile, Row } from "../../data/row.js";
import { FUNCTION_FILE, functionFileNames } from "../../languages/function-files.js";
import { InputError } from "../../support/errors.js";
import { readJson } from "../../support/files.js";
import { sentences } from "../../support/text.js";
import type { Predicted } from "../detector.js";
import type { ToolReport } from "./findings.js";
import { scoreFindings } from "./findings.js";

const level = z.enum(["none", "note", "warning", "error"]);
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
const notification = z.object({
  level: level.default("warning"),
  message: z.object({ text: z.string().default("") }),
  locations,
});

const runSchema = z.object({
  tool: z.object({ driver: component, extensions: z.array(component).default([]) }),
  artifacts: z.array(z.object({ location: artifactLocation.optional() })).default([]),
  invocations: z
    .array(
      z.object({ executionSuccessful: z.boolean(), toolExecutionNotifications: z.array(notification).default([]) }),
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
      suppressions: z.array(z.object({ status: z.string().default("accepted") })).nullish(),
      locations,
    }),
    { error: "the tool gave no list of results, as one does that could not run" },
  ),
});
type Run = z.infer<typeof runSchema>;

/** The part of SARIF 2.1.0 that says what was found where. */
export const sarifSchema = z.object({ version: z.literal("2.1.0"), runs: z.array(runSchema).min(1) });

const SEVERITIES = { none: 0.5, note: 1, warning: 2, error: 3 };

/** Cppcheck reports these as it does findings. */
export const PARSE_FAULTS =
  /^(syntaxError|unknownMacro|internalAstError|internalError|cppcheckError|cppcheckLimit|preprocessorErrorDirective)$/;

const FILE_IN_TEXT = new RegExp(FUNCTION_FILE.source.slice(1, -1).replace("[\\w.-]+", "\\w+"), "g");

function placeOf({ artifacts }: Run, [first]: z.infer<typeof locations>) {
  const { artifactLocation: { uri, index = -1 } = {}, region } = first?.physicalLocation ?? {};
  const path = uri ?? artifacts[index]?.location?.uri ?? "";
  return { file: path.split(/[\\/]|%5c/i).at(-1) ?? "", line: region?.startLine || null };
}

function reportOfRun(run: Run): ToolReport {
  const { driver, extensions } = run.tool;
  const rules = new Map([driver, ...extensions].flatMap((one) => one.rules).map((rule) => [rule.id, rule]));
  const standing = run.results.filter(
    ({ kind, baselineState, suppressions }) =>
      !/^(pass|notApplicable|informational)$/.test(kind) &&
      baselineState !== "absent" &&
      !suppressions?.some(({ status }) => status === "accepted"),
  );
  // A rank is finer than a level, but the two share no scale. Even the rank 0 is worse than no finding.
  const areRanked = standing.every(({ rank }) => rank >= 0);
  const results = standing.map((result) => {
    const id = result.ruleId ?? result.rule?.id ?? driver.rules[result.ruleIndex ?? -1]?.id ?? driver.name;
    const { defaultConfiguration } = rules.get(id) ?? {};
    const severity = areRanked ? 1 + result.rank : SEVERITIES[result.level ?? defaultConfiguration?.level ?? "warning"];
    // Flawfinder's ids, such as FF1001, say nothing, and its messages begin with what they stand for.
    const rule = (driver.name === "Flawfinder" && /^\w+\/\w+(?=:)/.exec(result.message?.text ?? "")?.[0]) || id;
    return { ...placeOf(run, result.locations), rule, severity };
  });
  const faults = run.invocations
    .flatMap((invocation) => invocation.toolExecutionNotifications)
    .filter(({ level }) => SEVERITIES[level] >= SEVERITIES.warning)
    .flatMap(({ locations, message }) => [placeOf(run, locations).file, ...(message.text.match(FILE_IN_TEXT) ?? [])]);
  return {
    findings: results.filter(({ rule }) => !PARSE_FAULTS.test(rule)),
    unparsed: [
      ...faults.filter((file) => FUNCTION_FILE.test(file)),
      ...results.filter(({ rule }) => PARSE_FAULTS.test(rule)).map(({ file }) => file),
    ],
  };
}

export function reportOf({ runs }: z.infer<typeof sarifSchema>): ToolReport {
  const reports = runs.map(reportOfRun);
  return {
    findings: reports.flatMap(({ findings }) => findings),
    unparsed: reports.flatMap(({ unparsed }) => unparsed),
  };
}

export function isSarifName(path: string): boolean {
  return /\.sarif(?:\.json)?$/i.test(path);
}

/** The predictions of a tool that was run on what `export` wrote of `data`. */
export async function readSarif(path: string, data: DataFile<Row>): Promise<Predicted> {
  const sarif = await readJson(path, sarifSchema);
  const failed = sarif.runs.find(({ invocations }) => invocations.some((one) => !one.executionSuccessful));
  if (failed) {
    throw new InputError(
      `${path} says that ${failed.tool.driver.name} failed, so a file with no finding may never have been read. Run it again.`,
    );
  }
  const report = reportOf(sarif);
  const names = functionFileNames(data.rows);
  const known = new Set(names);
  const named = [...report.findings.map(({ file }) => file), ...report.unparsed];
  const strays = named.filter((file) => !known.has(file));
  const other =
    strays.find((file) => FUNCTION_FILE.test(file)) ?? (strays.length === named.length ? strays.at(0) : undefined);
  if (other !== undefined) {
    throw new InputError(
      `${path} names the file ${JSON.stringify(other)}, which is not one of ${data.path}. Run the tool on the folder that ` +
        "`vulnassay export` writes from the same --data, with the same --sample and --language.",
    );
  }
  const notes = sentences([
    strays.length > 0 && `Left out, since they name no exported file: ${strays.length} of its results.`,
    named.length === 0 && "It names no file, so nothing shows that the tool read this data.",
  ]);
  const origin = { file: path, kind: "any-scale", matchedBy: "file name", columns: {}, invalid: 0, notes } as const;
  return { ...scoreFindings(report, data.rows, names), origin };
}
