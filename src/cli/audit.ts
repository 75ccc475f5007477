import type { Command, OptionValues } from "commander";
import { auditDataset } from "../audit/audit-dataset.js";
import { DEFAULT_MAX_LENGTHS } from "../audit/encodings.js";
import { failingFindings } from "../audit/gate.js";
import { loadTokenizers } from "../audit/load-tokenizers.js";
import { FINDING_KINDS } from "../records/finding-kinds.js";
import { writeAuditPage } from "../report/audit/audit-page.js";
import { auditText } from "../report/audit-text.js";
import { counted } from "../report/format-metric.js";
import { InputError, RunError } from "../support/errors.js";
import { DATA_HELP, kindList, loadDatasets } from "./audit-flags.js";
import { commaList } from "./comma-list.js";
import { addHtmlFlag, pageOptions } from "./html-flag.js";
import { printResult } from "./print.js";
import { showProgress } from "./progress.js";
import { addReadFlags } from "./read-flags.js";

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
    .option("--fail-on <kinds>", `exit 1 on findings of these kinds: ${FINDING_KINDS.join(", ")}`, kindList)
    .option("--json", "print the whole audit as JSON");
  addReadFlags(addHtmlFlag(command)).action(runAudit);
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
  const audit = await auditDataset(dataset, { ...encodings, against, onProgress: showProgress });
  printResult(audit, flags.json, auditText);
  if (flags.html) await writeAuditPage(flags.html, audit, pageOptions());
  const failing = flags.failOn ? failingFindings(audit, flags.failOn) : [];
  if (failing.length > 0) {
    throw new RunError(
      `--fail-on ${flags.failOn.join(",")}: the audit has ${counted(failing.length, "such finding")}.`,
    );
  }
}
