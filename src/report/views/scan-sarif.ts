import type { FixMatch } from "../../data/predictions/remarks.js";
import { isComplete, type RankedFunction, type Scan } from "../../records/scan.js";
import { hashOf } from "../../support/hash.js";
import { sentences } from "../../support/text.js";
import { version } from "../../support/version.js";
import { formatMetric, listOf } from "../format.js";
import { countStatements, describeFault, describeMatch, figuresInBrief, NO_PROOF } from "./scan-statements.js";

/** The most results of a run that GitHub code scanning shows, and the most that it accepts. */
export const GITHUB_LIMITS = { shown: 5000, taken: 25_000 };

const RULE_ID = "ranked-function";
const ROOT_ID = "%SRCROOT%";

/** In a SARIF message, braces would be placeholders and square brackets links. */
function message(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, "$&$&").replace(/[\\[\]]/g, "\\$&") };
}

function location(file: string, region?: object) {
  const artifactLocation = { uri: file.split("/").map(encodeURIComponent).join("/"), uriBaseId: ROOT_ID };
  return { physicalLocation: { artifactLocation, ...(region && { region }) } };
}

/** A scan as a SARIF 2.1.0 log. The rule, which comes first, and every result give the model's figures. */
export function scanSarif(scan: Scan): object {
  const { model, since, listing, counts, functions, unanswered, unparsed, unscored } = scan;
  const [title, description] = functions.some(({ matches }) => matches?.length)
    ? ["Function that lacks a known fix", "It has the code that a known fix removed, and no sign of that fix."]
    : ["Function ranked by a vulnerability detector", `${figuresInBrief(model)} ${NO_PROOF}`];
  const rule = {
    id: RULE_ID,
    name: "RankedFunction",
    help: message(model.summary.join("\n\n")),
    shortDescription: message(title),
    fullDescription: message(description),
    defaultConfiguration: { level: "note" },
    properties: { tags: ["security"] },
  };
  const note = (level: string, text: string, file?: string, startLine?: number) => ({
    level,
    message: message(text),
    ...(file && { locations: [location(file, startLine ? { startLine } : undefined)] }),
  });
  const toolExecutionNotifications = [
    note("note", countStatements(scan).join(" ")),
    ...unanswered.map(({ file, name, line }) =>
      note("error", `The model gave no answer for ${name}, or could not parse it.`, file, line),
    ),
    ...unparsed.map((own) => ({ ...note("warning", describeFault(own), own.file), properties: { cause: own.cause } })),
    ...unscored.map(({ file, line, text, removed }) =>
      note("note", `This ${removed ? "removal" : "change"} was not scored: ${text}`, file, removed ? undefined : line),
    ),
  ];
  const run = {
    tool: { driver: { name: "vulnassay", semanticVersion: version, rules: [rule] } },
    properties: { model, since, listing, counts },
    originalUriBaseIds: { [ROOT_ID]: { description: message("The repository's root, or else the scanned folder.") } },
    columnKind: "utf16CodeUnits",
    invocations: [{ executionSuccessful: isComplete(scan), toolExecutionNotifications }],
    results: functions.flatMap((found) =>
      found.matches?.length ? found.matches.map((match) => matchResult(found, match, scan)) : resultOf(found, scan),
    ),
  };
  return { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
}

/** A result lies at its function's most suspect line, if there is one. The whole function is then a related location. */
function resultOf(found: RankedFunction, { model, counts }: Scan) {
  const { rank, probability, score, flagged, file, name, line, column, endLine, endColumn, fingerprint, topLine } =
    found;
  const whole = location(file, { startLine: line, startColumn: column, endLine, endColumn });
  const place = `${name} ranks ${rank} of ${counts.scored - counts.noWorse}, with ${probability === null ? "score" : "probability"} ${formatMetric(score)}`;
  const text = sentences([
    `${place}${flagged ? "" : ", below the model's threshold"}.`,
    found.scoreBefore != null && `Before the change it had ${formatMetric(found.scoreBefore)}.`,
    found.findings?.length && `The analyser reports ${listOf(found.findings.map(({ rule }) => rule))}.`,
    found.lines.length > 0 && `Its most suspect lines are ${found.lines.join(", ")}.`,
    topLine !== null && topLine !== found.lines[0] && "This alert stands on a line that changed.",
    figuresInBrief(model),
  ]);
  const isTrusted = model.measured?.verdict.level === "better-than-baselines" && !model.measured.synthetic;
  const at = topLine === null ? whole : location(file, { startLine: topLine });
  return {
    ruleId: RULE_ID,
    ruleIndex: 0,
    level: flagged && isTrusted ? "warning" : "note",
    message: message(text.join(" ")),
    locations: [{ ...at, logicalLocations: [{ fullyQualifiedName: name, kind: "function" }] }],
    ...(topLine !== null && { relatedLocations: [{ id: 1, ...whole, message: message(`The function ${name}`) }] }),
    // The only key that GitHub reads.
    partialFingerprints: { primaryLocationLineHash: fingerprint },
    ...(probability !== null && { rank: 100 * probability }),
    properties: { probability, flagged },
  };
}

/** Each known fix that a function lacks is an alert of its own. With `--since`, the alert is put on a line that changed. */
function matchResult(found: RankedFunction, match: FixMatch, scan: Scan) {
  const { cve, commit, lines } = match;
  const { sentence, diff } = describeMatch(found, match);
  const fingerprint = `${found.fingerprint}:${hashOf([cve, commit, diff]).slice(0, 16)}`;
  const result = resultOf({ ...found, fingerprint, topLine: scan.since ? found.topLine : lines[0] }, scan);
  const properties = { ...result.properties, cve, commit };
  return { ...result, level: "warning", message: message(`${sentence} The fix:\n${diff}`), properties };
}
