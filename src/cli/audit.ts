import { type Command, Option, type OptionValues } from "commander";
import { auditDataset } from "../audit/audit-dataset.js";
import { DEFAULT_MAX_LENGTHS, loadTokenizers } from "../audit/encodings.js";
import { loadDataset } from "../data/load-dataset.js";
import type { Dataset } from "../data/row.js";
import { cleanDataset, DEFAULT_KINDS } from "../datasets/clean-dataset.js";
import { WRONG_LABELS } from "../datasets/plan-repairs.js";
import { FINDING_KINDS, failingFindings, GATE_KINDS, type GateKind, parseKinds } from "../records/finding-kinds.js";
import { counted } from "../report/format.js";
import { auditDocument, writeAuditPage } from "../report/views/audit/audit-document.js";
import { cleanDocument } from "../report/views/clean.js";
import { InputError, RunError } from "../support/errors.js";
import { capitalised } from "../support/text.js";
import { addHtmlFlag, pageOptions, printResult, showProgress } from "./print.js";
import { addReadFlags, commaList, readOptionsFrom } from "./read-flags.js";
import { addThreadsFlag } from "./threads-flag.js";

export function addAuditCommand(program: Command): void {
  const command = program
    .command("audit")
    .description("find out what a dataset can measure, and name its faulty rows")
    .argument("<data>", `${DATA_HELP}, or sample`)
    .option("--tokenizer <models>", "models or folders, comma-separated (default: the paper's encoders)", commaList)
    .option("--no-tokenizer", "skip the truncation check")
    .option("--max-length <lengths>", `input lengths in tokens (default: ${DEFAULT_MAX_LENGTHS})`, lengthList)
    .option("--reading <readings>", "head, windows or both: how much an encoder reads (default: head)", commaList)
    .option("--text <forms>", "raw, compact or both: the form of text that it reads (default: raw)", commaList)
    .option("--against <data>", "another dataset to look for overlap with")
    .option("--fail-on <kinds>", `exit 1 on findings of these kinds: ${GATE_KINDS.join(", ")}`, kindList(GATE_KINDS))
    .option("--json", "print the whole audit as JSON");
  addReadFlags(addThreadsFlag(addHtmlFlag(command))).action(runAudit);
}

function lengthList(list: string, earlier: number[] = []): number[] {
  const words = commaList(list);
  if (words.length === 0 || !words.every((word) => /^\d+$/.test(word))) {
    throw new InputError(`--max-length takes whole numbers, such as 256,512, but got "${list}".`);
  }
  return [...earlier, ...words.map(Number)];
}

async function runAudit(data: string, flags: OptionValues): Promise<void> {
  const { dataset, against } = await loadDatasets(data, flags);
  const tokenizers = await loadTokenizers(flags.tokenizer === false ? [] : flags.tokenizer, showProgress);
  const encodings = { ...tokenizers, maxLengths: flags.maxLength, readings: flags.reading, texts: flags.text };
  const audit = await auditDataset(dataset, {
    ...encodings,
    against,
    threads: flags.threads,
    onProgress: showProgress,
  });
  const page = flags.html ? `Open ${flags.html}` : "Add --html FILE for a page that shows the code of the findings.";
  printResult(audit, flags, () => auditDocument(audit), page);
  if (flags.html) await writeAuditPage(flags.html, audit, pageOptions());
  const kinds: GateKind[] | undefined = flags.failOn;
  const failing = kinds ? failingFindings(audit, kinds) : [];
  if (failing.length > 0) {
    const order = failing.flatMap(({ check, detail }) => (check === "time-order" ? ` ${capitalised(detail)}.` : []));
    throw new RunError(
      `--fail-on ${kinds}: the audit has ${counted(failing.length, "such finding")}.${order.join("")}`,
    );
  }
}

const DATA_HELP = "a folder of splits, one file, or primevul for the hub's copy";

function kindList<Kind extends GateKind>(kinds: readonly Kind[]) {
  return (list: string, earlier: Kind[] = []) => parseKinds(commaList(list, earlier), kinds);
}

/** The column flags and `--paired` describe the first dataset alone. */
async function loadDatasets(data: string, flags: OptionValues): Promise<{ dataset: Dataset; against?: Dataset }> {
  const dataset = await loadDataset(data, readOptionsFrom(flags));
  if (flags.against === undefined) return { dataset };
  return { dataset, against: await loadDataset(flags.against, { onProgress: showProgress }) };
}

export function addCleanCommand(program: Command): void {
  const command = program
    .command("clean")
    .description("copy a dataset without the rows that its audit flags, or repair the labels that a review found wrong")
    .argument("<data>", DATA_HELP)
    .requiredOption("--out <folder>", "a new or empty folder for the copy and its manifest")
    .option("--drop <kinds>", `any of ${FINDING_KINDS.join(", ")} (default: ${DEFAULT_KINDS})`, kindList(FINDING_KINDS))
    .option("--against <data>", "another dataset; by default the rows that overlap it go too")
    .option(
      "--reviews <files...>",
      "repair the labels that these judges' files call wrong; --drop is then empty by default",
      commaList,
    )
    .option("--review-folder <folder>", "the folder that review wrote (default: that of the first review file)")
    .addOption(
      new Option("--wrong-labels <action>", "what becomes of those rows (default: drop)").choices(WRONG_LABELS),
    )
    .option("--trust-models", "let models' answers change rows outside the training split too")
    .option("--json", "print the manifest as JSON");
  addReadFlags(addThreadsFlag(command)).action(runClean);
}

async function runClean(data: string, flags: OptionValues): Promise<void> {
  const { dataset, against } = await loadDatasets(data, flags);
  const { out } = flags;
  const read = readOptionsFrom(flags);
  const manifest = await cleanDataset(dataset, { ...flags, out, against, read, onProgress: showProgress });
  printResult(manifest, flags, () => cleanDocument(manifest, out));
}
