import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { parse as parseYaml } from "yaml";
import { cwesOf, hasValue } from "../../data/field-values.js";
import { refuseBinary } from "../../data/formats/binary-formats.js";
import { jsonRecords, jsonShape } from "../../data/formats/json-records.js";
import { openBytes, unreadable } from "../../data/formats/open-bytes.js";
import { decodeText, isObject, located, NOT_UTF8, quoted, RecordFault } from "../../data/formats/source-record.js";
import { findHeader, isSpaced } from "../../data/formats/table-dialect.js";
import { tableRecords } from "../../data/formats/table-records.js";
import { COLUMN_NAMES } from "../../data/roles.js";
import { findColumns, listColumns, nameKey } from "../../data/table/columns.js";
import { InputError, messageOf } from "../../support/errors.js";
import { commitInLink, cvesIn, type Fix } from "./fix.js";
import { fixesOfAdvisory, isAdvisory } from "./osv.js";

/** In order of preference. */
const COLUMNS = {
  commit: [
    ...["fix_commit", "fix_commits", "fixing_commit", "fixed_commit", "fix_commit_id", "fix_hash", "fix_sha"],
    ...["fixed_in_commit", "fixed_by_commit", "patch_commit"],
    ...[...COLUMN_NAMES.commit, "commits", ...COLUMN_NAMES.url, "sha", "hash", "revision", "fix", "url", "link"],
  ],
  cve: ["cve", "cve_id", "cves", "cve_ids", "id"],
  cwe: COLUMN_NAMES.cwe,
  description: ["description", "cve_desc", "cve_description", "details", "summary", "advisory"],
};
const KNOWN_NAMES = new Set(Object.values(COLUMNS).flat().map(nameKey));
const COMMIT_NAMES = new Set(COLUMNS.commit.map(nameKey));

export interface FixList {
  fixes: Fix[];
  /** Those that were read, if it has any. */
  columns?: string[];
}

/** Reads a list of commits, a table with a column of them, OSV advisories, or a folder of advisories. */
export async function readFixes(path: string): Promise<FixList> {
  const found = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  const list = found.isDirectory() ? await readFolder(path) : await readFile(path);
  if (list.fixes.length > 0) return list;
  throw new InputError(`${path} names no fix. It needs a commit on each line, a commit column, or OSV advisories.`);
}

async function readFolder(folder: string): Promise<FixList> {
  const names = await readdir(folder, { recursive: true });
  const fixes: Fix[][] = [];
  for (const name of names.filter((name) => /\.(?:json|ya?ml)$/i.test(name) && !/(?:^|[\\/])\./.test(name)).sort()) {
    fixes.push((await readFile(join(folder, name))).fixes);
  }
  return { fixes: fixes.flat() };
}

async function readFile(path: string): Promise<FixList> {
  const { head, chunks, gzipped } = await openBytes(path);
  if (head.toString("latin1", 0, 4) === "PK\x03\x04") {
    throw new InputError(`${path} is a zip file or a workbook. Unpack it and name the folder, or save it as CSV.`);
  }
  refuseBinary(path, head, gzipped);
  const bytes = await buffer(chunks);
  try {
    if (head.includes(0)) throw new RecordFault(NOT_UTF8);
    const text = decodeText(bytes);
    if (/\.ya?ml$/i.test(path)) return fromRecords(path, [parseDocument(text)]);
    if (/\.jsonl?$/i.test(path) || /^\s*[[{]/.test(text)) return fromRecords(path, await jsonValues(path, bytes, text));
    const lines = text.split(/\r\n|\n|\r/);
    const header = findHeader(lines, [",", "\t", ";", "|"], (cells) => {
      const keys = cells.map(nameKey);
      const isHeader = keys.some((key) => COMMIT_NAMES.has(key)) && !cells.some(commitIn);
      return isHeader ? keys.filter((key) => KNOWN_NAMES.has(key)).length : 0;
    });
    // A word such as "fix" below the first commit is no header.
    if (!header || lines.slice(0, header.titleLines).some((line) => commitsOnLine(line).length > 0)) {
      return { fixes: lines.flatMap((line, at) => fromLine(line, `${path}, line ${at + 1}`)) };
    }
    const spaced = isSpaced(lines.slice(header.titleLines), header.delimiter);
    const dialect = { ...header, header: true, looseQuotes: header.delimiter === "\t", spaced };
    const rows = [];
    for await (const batch of tableRecords(path, Readable.from([bytes]), dialect, () => {}))
      for (const row of batch) if (row) rows.push(row.value);
    return fromRecords(path, rows);
  } catch (error) {
    throw located(error, path);
  }
}

function parseDocument(yaml: string): unknown {
  try {
    return parseYaml(yaml);
  } catch (error) {
    throw new RecordFault(`it is not valid YAML: ${messageOf(error).split(":\n")[0]}`);
  }
}

/** One document, or else one a line. */
async function jsonValues(path: string, bytes: Buffer, text: string): Promise<unknown[]> {
  try {
    return [JSON.parse(text)];
  } catch {
    const values = [];
    for await (const batch of jsonRecords(path, Readable.from([bytes]), jsonShape(text)))
      for (const { value } of batch) values.push(value);
    return values;
  }
}

function fromRecords(path: string, documents: readonly unknown[]): FixList {
  // OSV's API answers with its advisories under `vulns`.
  const records = documents.flatMap((value) => (isObject(value) && "vulns" in value ? value.vulns : value));
  const read = new Set<string>();
  const fixes = records.flatMap((record, at): Fix[] => {
    const place = records.length > 1 ? `${path}, entry ${at + 1}` : path;
    if (typeof record === "string") return fromLine(record, place);
    if (!isObject(record)) throw new InputError(`${place}: ${quoted(record)} is no commit, row or OSV advisory.`);
    if (isAdvisory(record)) return fixesOfAdvisory(record, place);
    const cells = (role: keyof typeof COLUMNS, most?: number) => {
      const names = findColumns(Object.keys(record), COLUMNS[role]).slice(0, most);
      for (const name of names) read.add(name.trim());
      return names.map((name) => (hasValue(record[name]) ? String(record[name]).trim() : ""));
    };
    const [commits] = cells("commit", 1);
    if (commits === undefined) {
      throw new InputError(
        `${place} is no OSV advisory, and has no column of commits. ${listColumns(Object.keys(record))}. Name one "commit".`,
      );
    }
    const cve = cvesIn(cells("cve").join(" "));
    const about = { cve, cwe: cwesOf(cells("cwe", 1).join("")), description: cells("description").join("\n").trim() };
    const words = wordsOf(commits);
    const revisions =
      words.length === 1 ? [commitIn(words[0]) ?? words[0]] : words.flatMap((word) => commitIn(word) ?? []);
    if (revisions.length === 0) return [{ ...about, revision: null, given: commits || cve[0] || `entry ${at + 1}` }];
    return revisions.map((revision) => ({ ...about, revision, given: revision }));
  });
  return { fixes, columns: read.size > 0 ? [...read] : undefined };
}

/** gitweb's links hold semicolons, each before a parameter. */
const SEPARATOR = /[,\t|]|;(?!\w+=)/;

function wordsOf(text: string): string[] {
  return text
    .split(SEPARATOR)
    .flatMap((cell) => cell.split(/[\s"'[\]]+/))
    .filter(Boolean);
}

function commitIn(word: string): string | null {
  return /^[0-9a-f]{7,64}$/i.test(word) ? word.toLowerCase() : commitInLink(word);
}

const isIdentifier = (word: string) => /^C[VW]E-\d/i.test(word);

/** Those that open a cell. A hash within prose, such as a subject from `git log --oneline`, is not listed. */
function commitsOnLine(line: string): string[] {
  const commits = line.split(SEPARATOR).flatMap((cell) => {
    const hashes = wordsOf(cell).flatMap((word) => (isIdentifier(word) ? [] : [commitIn(word)]));
    return hashes.slice(0, hashes.includes(null) ? hashes.indexOf(null) : undefined);
  });
  return [...new Set(commits)].flatMap((hash) => hash ?? []);
}

function fromLine(written: string, place: string): Fix[] {
  const line = written.replace(/(?:^"?|\s)#.*/, "").trim();
  const words = wordsOf(line);
  if (words.length === 0) return [];
  const commits = commitsOnLine(line);
  if (commits.length > 1) {
    throw new InputError(
      `${place}: either ${commits[0]} or ${commits[1]} could be the fix. ` +
        'Put each fix on a line of its own, or add a header in which their column is named "commit".',
    );
  }
  const others = words.filter((word) => !isIdentifier(word));
  const revision = commits[0] ?? (others.length === 1 ? others[0] : null);
  const cwe = cwesOf(words.filter(isIdentifier).join(" "));
  return [{ revision, given: revision ?? line, cve: cvesIn(written), cwe, description: "" }];
}
