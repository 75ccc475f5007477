import { z } from "zod";
import { RunError } from "../../support/errors.js";
import type { ToolReport } from "./findings.js";
import { nonFinding } from "./non-findings.js";
import { reportOf, sarifSchema } from "./sarif-log.js";

/** A static analyser that `--model` names, and that runs from PATH. */
export interface Tool {
  install: string;
  /** The languages that it reads. Without them, any. */
  languages?: readonly string[];
  /** Whether it needs `--rules`. */
  takesRules?: true;
  /** How many files one of its processes is given. */
  batch: number;
  versionArguments: string[];
  /** What comes before the files' names. */
  arguments(rules: string): string[];
  answersOn?: "stderr";
  read(output: string[], files: readonly string[]): ToolReport;
}

function parseOutput<Schema extends z.ZodType>(output: string[], schema: Schema): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(output.join("\n")));
  } catch {
    throw new RunError(
      `The analyser's output is not in the form that was asked for. It may be too old. It began:\n${output.join("\n").slice(0, 300)}`,
    );
  }
}

const CPPCHECK_SEVERITIES: Record<string, number> = { portability: 1, warning: 2, error: 3 };

/** Cppcheck's `ctu` checks are dropped, since they link the files of a batch, which are unrelated. */
function readCppcheck(output: string[], files: readonly string[]): ToolReport {
  const results = output
    .map((line) => line.split("\t"))
    .filter((fields) => fields.length === 4)
    .map(([file, line, level, rule]) => ({ file, line, level, rule, other: nonFinding("Cppcheck", rule, level) }));
  const faulty = results.filter(({ other }) => other === "parse-fault").map(({ file }) => file);
  return {
    findings: results
      .filter(({ level, rule, other }) => level in CPPCHECK_SEVERITIES && !other && !rule.startsWith("ctu"))
      .map(({ file, line, level, rule }) => ({
        file,
        rule,
        line: Number(line) || null,
        severity: CPPCHECK_SEVERITIES[level],
      })),
    // If the fault is in a header, Cppcheck does not say which file included it, so the whole batch is unparsed.
    unparsed: faulty.every((file) => files.includes(file)) ? faulty : [...files],
  };
}

const SEMGREP_SEVERITIES: Record<string, number> = {
  INFO: 1,
  LOW: 1,
  WARNING: 2,
  MEDIUM: 2,
  ERROR: 3,
  HIGH: 3,
  CRITICAL: 4,
};

const semgrepSchema = z.object({
  results: z.array(
    z.object({
      check_id: z.string(),
      path: z.string(),
      start: z.object({ line: z.int() }),
      extra: z.object({ severity: z.string() }),
    }),
  ),
  errors: z.array(z.object({ path: z.string().optional() })),
  paths: z.object({ scanned: z.array(z.string()) }),
});

/** Semgrep's JSON is used because it says which files no rule applied to, and its SARIF does not. */
function readSemgrep(output: string[], files: readonly string[]): ToolReport {
  const { results, errors, paths } = parseOutput(output, semgrepSchema);
  const scanned = new Set(paths.scanned);
  return {
    findings: results.map(({ check_id: rule, path: file, start, extra }) => ({
      file,
      rule,
      line: start.line,
      severity: SEMGREP_SEVERITIES[extra.severity] ?? 1,
    })),
    unparsed: [...files.filter((file) => !scanned.has(file)), ...errors.flatMap(({ path }) => path ?? [])],
  };
}

/** Without these, Semgrep calls its makers' servers. */
const SEMGREP_OFFLINE = ["--metrics=off", "--disable-version-check"];

export const TOOLS: Record<string, Tool> = {
  flawfinder: {
    install: "pip install flawfinder",
    languages: ["c"],
    batch: 500,
    versionArguments: ["--version"],
    arguments: () => ["--sarif"],
    read: (output) => reportOf(parseOutput(output, sarifSchema)),
  },
  cppcheck: {
    install: "apt install cppcheck, or brew install cppcheck",
    languages: ["c"],
    batch: 20,
    versionArguments: ["--version"],
    arguments: () => [
      // Only with `information` does it say that it left some branches of `#if` unread.
      "--enable=warning,portability,information",
      "--template={file}\\t{line}\\t{severity}\\t{id}",
    ],
    answersOn: "stderr",
    read: readCppcheck,
  },
  semgrep: {
    install: "pip install semgrep",
    takesRules: true,
    batch: 2000,
    versionArguments: ["scan", ...SEMGREP_OFFLINE, "--version"],
    arguments: (rules) => [
      "scan",
      ...SEMGREP_OFFLINE,
      "--config",
      rules,
      "--json",
      "--no-git-ignore",
      "--no-rewrite-rule-ids",
      "--max-target-bytes=0",
      "--jobs=1",
    ],
    read: readSemgrep,
  },
};
