import type { RankedFunction, Scan, ScanModel } from "../../../records/scan.js";
import { version } from "../../../support/version.js";
import { formatMetric } from "../../format.js";
import { countStatements, describeFault, NO_PROOF } from "./statements.js";

/** GitHub code scanning refuses a run with more. */
export const GITHUB_MOST_RESULTS = 25_000;

const RULE_ID = "ranked-function";
const ROOT_ID = "%SRCROOT%";

/** In a SARIF message, braces would be placeholders and square brackets links. */
function message(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, "$&$&").replace(/[\\[\]]/g, "\\$&") };
}

function artifactLocation(file: string) {
  return { uri: file.split("/").map(encodeURIComponent).join("/"), uriBaseId: ROOT_ID };
}

/** A scan as a SARIF 2.1.0 log. The rule, which comes first, and every result give the model's figures. */
export function scanSarif(scan: Scan): object {
  const { model, since, listing, counts, functions, unparsed } = scan;
  const rule = {
    id: RULE_ID,
    name: "RankedFunction",
    help: message(model.summary.join("\n\n")),
    shortDescription: message("Function ranked by a vulnerability detector"),
    fullDescription: message(`${figuresInBrief(model)} ${NO_PROOF}`),
    defaultConfiguration: { level: "note" },
    properties: { tags: ["security"] },
  };
  const toolExecutionNotifications = [
    { level: "note", message: message(countStatements(scan).join(" ")) },
    ...unparsed.map((fault) => ({
      level: "warning",
      message: message(describeFault(fault)),
      locations: [{ physicalLocation: { artifactLocation: artifactLocation(fault.file) } }],
      properties: { cause: fault.cause },
    })),
  ];
  const run = {
    tool: { driver: { name: "vulnassay", semanticVersion: version, rules: [rule] } },
    properties: { model, since, listing, counts },
    originalUriBaseIds: { [ROOT_ID]: { description: message("The repository's root, or else the scanned folder.") } },
    columnKind: "utf16CodeUnits",
    invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
    results: functions.map((found) => resultOf(found, scan)),
  };
  return { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
}

function resultOf(found: RankedFunction, { model, counts }: Scan) {
  const { rank, probability, flagged, file, name, line, column, endLine, endColumn, fingerprint } = found;
  const region = { startLine: line, startColumn: column, endLine, endColumn };
  const place = `${name} ranks ${rank} of ${counts.scored}, with probability ${formatMetric(probability)}`;
  return {
    ruleId: RULE_ID,
    ruleIndex: 0,
    level:
      flagged && model.measured?.verdict.level === "better-than-baselines" && !model.measured.synthetic
        ? "warning"
        : "note",
    message: message(`${place}${flagged ? "" : ", below the model's threshold"}. ${figuresInBrief(model)}`),
    locations: [
      {
        physicalLocation: { artifactLocation: artifactLocation(file), region },
        logicalLocations: [{ fullyQualifiedName: name, kind: "function" }],
      },
    ],
    // The only key that GitHub reads.
    partialFingerprints: { primaryLocationLineHash: fingerprint },
    rank: 100 * probability,
    properties: { probability, flagged },
  };
}

function figuresInBrief({ calibration, measured }: ScanModel): string {
  if (!calibration) return "The model is uncalibrated, never measured.";
  if (!measured) return "The model's precision, recall and verdict are unknown.";
  const { synthetic, verdict, unseen, rows } = measured;
  const { precision, recall } = unseen ?? measured;
  const which = `${synthetic ? "synthetic " : ""}test data${unseen && unseen.rows < rows ? ", without copies of its training data," : ""}`;
  return (
    `On its ${which} the model has precision ${formatMetric(precision)} and recall ` +
    `${formatMetric(recall)}. Verdict: ${verdict.label}.`
  );
}
