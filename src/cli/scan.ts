import { type Command, Option, type OptionValues } from "commander";
import { ASKING_SETTINGS } from "../detectors/load-model.js";
import { languageOfFile } from "../languages/languages.js";
import { REMEDIES } from "../records/run-settings.js";
import { isComplete, SCAN_FAILURES, type Scan, unreadFiles } from "../records/scan.js";
import { costEstimateText } from "../report/views/cost-estimate.js";
import {
  checkScanPath,
  formatOfName,
  formatScan,
  SCAN_FORMATS,
  scanDocument,
  writeScan,
  writeScanPage,
} from "../report/views/scan.js";
import { GITHUB_LIMITS } from "../report/views/scan-sarif.js";
import { DEFAULT_TOP, quoteScan, scan } from "../scan/scan.js";
import { InputError, RunError } from "../support/errors.js";
import { addLimitFlags } from "./context.js";
import { addHtmlFlag, printResult, printText, showProgress } from "./print.js";
import { commaList, numberFlag } from "./read-flags.js";
import { addModelFlags, addSettingFlags } from "./setting-flags.js";

export function addScanCommand(program: Command): void {
  const command = program
    .command("scan")
    .description("rank the functions of a source tree by any detector")
    .argument("<path>", "a folder or a file");
  addModelFlags(command)
    .option(
      "--threshold <p>",
      "list the functions with this probability or more; for an analyser, this severity",
      numberFlag,
    )
    .option(
      "--top <n>",
      `list at most this many (with neither: up to ${DEFAULT_TOP} that the model flags, or all known fixes)`,
      numberFlag,
    )
    .option("--since <ref>", "take only the functions that are new or worse since this git revision")
    .option("--all-changed", "with --since, take every function that changed, worse or not")
    .option("--fpr-budget <rate>", "a trained model's false-positive rate on validation (default: 0.005)", numberFlag)
    .option("--no-ignore", "take the files that .gitignore leaves out, too")
    .option(
      "--exclude <patterns>",
      "paths to leave out, as in a .gitignore; a comma list, which may be repeated",
      commaList,
    )
    .option(
      "--language <names>",
      "whose files to take (default: those that the model was trained on, or reads)",
      commaList,
    )
    .option("--fail-on <what>", `exit with 1 if there is any of: ${Object.keys(SCAN_FAILURES).join(", ")}`, failureList)
    .addOption(
      new Option("--reading <way>", "how a fine-tuned model reads a function (default: as it was measured)").choices(
        REMEDIES.reading,
      ),
    )
    .addOption(
      new Option("--format <name>", "the output (default: by the extension of --out, else table)").choices(
        SCAN_FORMATS,
      ),
    )
    .option("--out <file>", "write the output there, and print the table; it replaces only an earlier scan")
    .option("--json", "print one JSON document");
  addSettingFlags(addHtmlFlag(addLimitFlags(command)), ASKING_SETTINGS, { readsData: false }).action(runScan);
}

type Failure = keyof typeof SCAN_FAILURES;

function failureList(list: string, earlier: Failure[] = []): Failure[] {
  const names = list.split(",").map((name) => name.trim());
  if (names.every((name) => Object.hasOwn(SCAN_FAILURES, name))) return [...earlier, ...(names as Failure[])];
  throw new InputError(
    `--fail-on cannot be ${JSON.stringify(list)}: choose from ${Object.keys(SCAN_FAILURES).join(", ")}.`,
  );
}

const UNSCORED_ADVICE =
  "Code that got no answer cannot pass. --verbose lists it: mend the cause, or leave its files out with --exclude.";

function failOn(result: Scan, names: readonly Failure[]): void {
  if (names.includes("flagged") && !result.model.flagsBy) {
    throw new InputError(
      "This model gives scores on a scale of its own, and no flags. Use --threshold SCORE --fail-on listed.",
    );
  }
  // Code that was not scored might have been flagged or listed.
  const needsAll = names.includes("flagged") || names.includes("listed");
  const counted = new Set<Failure>(needsAll ? [...names, "unanswered"] : names);
  const unread = needsAll && !counted.has("unparsed") ? unreadFiles(result).length : 0;
  const found = [...counted]
    .filter((name) => SCAN_FAILURES[name](result) > 0)
    .map((name) => `${SCAN_FAILURES[name](result)} ${name}`);
  if (unread > 0) found.push(`${unread} unparsed`);
  if (found.length === 0) return;
  const advice = needsAll && !isComplete(result) ? ` ${UNSCORED_ADVICE}` : "";
  throw new RunError(`--fail-on: the scan has ${found.join(" and ")}.${advice}`);
}

async function runScan(
  path: string,
  { format, out, html, json, verbose, model, dryRun, failOn: failures = [], ...flags }: OptionValues,
): Promise<void> {
  if (json && format === "table" && out === undefined) throw new InputError("Give either --json or --format table.");
  if (out !== undefined && languageOfFile(out))
    throw new InputError(`${out} is a source file's name. Choose another --out.`);
  if (out !== undefined) await checkScanPath(out);
  const options = { ...flags, path, model, onProgress: showProgress };
  if (dryRun) return printResult(await quoteScan(options), { json, verbose }, (cost) => costEstimateText([cost]));
  const result = await scan(options);

  const printed = json ? "json" : "table";
  const named = out === undefined ? "table" : formatOfName(out);
  const chosen = format ?? (named === "table" ? printed : named);
  if (chosen === "sarif" && result.functions.length > GITHUB_LIMITS.shown) {
    const message = `GitHub shows only ${GITHUB_LIMITS.shown} results, and refuses over ${GITHUB_LIMITS.taken}. --top sets fewer.`;
    showProgress({ type: "warning", message });
  }
  if (out !== undefined) await writeScan(out, result, chosen);
  if (html !== undefined) await writeScanPage(html, result);
  const shown = out === undefined ? chosen : printed;
  if (shown === "table") printResult(result, { verbose }, () => scanDocument(result), out && `Wrote ${out}`);
  else printText(formatScan(result, shown));
  failOn(result, failures);
}
