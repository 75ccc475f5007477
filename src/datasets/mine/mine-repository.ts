import { join } from "node:path";
import { type ContextLimits, checkLimits } from "../../context/choose-context.js";
import { fixLine, MINED_FIXES } from "../../fixes/known-fix.js";
import { repositoryName } from "../../git/history.js";
import { ObjectStore } from "../../git/object-store.js";
import { MANIFEST_FILE } from "../../records/clean-manifest.js";
import {
  type CommitAccount,
  FUNCTIONS_FILE,
  LABEL_RULES,
  type MinedRow,
  type MineManifest,
  OUTCOMES,
  PAIRS_FILE,
} from "../../records/mine.js";
import { FORMAT_VERSION } from "../../records/stored-json.js";
import { InputError } from "../../support/errors.js";
import { atomicWrite, atomicWriteJson } from "../../support/files.js";
import { groupBy, recordOf } from "../../support/group-by.js";
import { publicName } from "../../support/paths.js";
import type { OnProgress } from "../../support/progress.js";
import { fillFolder, requireFree } from "../fill-folder.js";
import { type Candidate, listedCommits, matchingCommits } from "./find-commits.js";
import type { Fix } from "./fix.js";
import { giveContext } from "./give-context.js";
import { countFunctions, labelChanges } from "./label-rules.js";
import { type CommitChanges, type LeftOut, readChanges } from "./read-changes.js";
import { readFixes } from "./read-fixes.js";
import { Selection } from "./selection.js";

export interface MineOptions extends ContextLimits {
  /** A local clone, which may be bare, shallow or partial. It is only read. */
  repository: string;
  /** A new or empty folder. */
  out: string;
  /** Lists of commits, tables, OSV advisories, or folders of advisories. */
  fixes?: string | readonly string[];
  /** In place of `fixes`: a regular expression for the messages of fix commits, in any case. */
  grep?: string;
  /** Where no rule labels a function of a commit, take all that it changes. */
  doubtful?: boolean;
  /** Give each row of C or C++ the definitions that stand beside its function, as `addContext` does. */
  context?: boolean;
  /** By default the name of the repository's origin, or of its folder. */
  project?: string;
  onProgress?: OnProgress;
}

/** Writes a dataset from a repository's fix commits, and an account of each. With nothing to label, the account alone. */
export async function mineRepository(options: MineOptions): Promise<MineManifest> {
  const { repository, out, grep, doubtful = false, onProgress } = options;
  const paths = [options.fixes ?? []].flat();
  if (paths.length > 0 === Boolean(grep)) {
    throw new InputError("Say which commits are fixes, with either --fixes FILE or --grep PATTERN.");
  }
  if (/^\w+:\/\/|^[\w.-]+@[\w.-]+:/.test(repository)) {
    throw new InputError("mine reads a local repository, and fetches nothing. Run git clone, and name the folder.");
  }
  const limits = checkLimits(options, options.context === true);
  await requireFree(out);
  const lists = [];
  for (const path of paths) lists.push({ path, ...(await readFixes(path)) });
  const project = options.project || (await repositoryName(repository));
  const selection = new Selection(project);
  const commits: CommitAccount[] = [];
  let described = 0;
  const store = await ObjectStore.open(repository);
  try {
    const listed = lists.flatMap(({ fixes }) => fixes);
    const candidates = await (grep
      ? matchingCommits(repository, store, grep)
      : listedCommits(repository, store, listed));
    const advisoryOf = advisories(listed);
    for (const candidate of candidates) {
      const advisory = advisoryOf(candidate.fixes);
      if (candidate.commit && advisory.description) described++;
      commits.push(await mineCommit(store, selection, candidate, { ...advisory, order: commits.length }, doubtful));
      onProgress?.({
        type: "progress",
        task: "Mining",
        done: commits.length,
        total: candidates.length,
        unit: "commits",
      });
    }
  } finally {
    await store.close();
  }

  const { rows, pairs, fixes } = selection.finish();
  const context = options.context
    ? await giveContext({ rows, pairs }, { repository, ...limits, onProgress })
    : undefined;
  const vulnerable = rows.filter(({ target }) => target === 1);
  const manifest: MineManifest = {
    tool: "vulnassay mine",
    formatVersion: FORMAT_VERSION,
    project,
    fixes: lists.map(({ path, columns }) => ({ path: publicName(path, paths), columns })),
    grep: grep || null,
    doubtful,
    counts: {
      listed: commits.reduce((sum, { given }) => sum + given.length, 0),
      described,
      vulnerable: vulnerable.length,
      benign: rows.length - vulnerable.length,
      pairs: pairs.length,
      rules: recordOf(LABEL_RULES, (rule) => vulnerable.filter((row) => row.label_rule === rule).length),
      outcomes: recordOf(OUTCOMES, (outcome) => commits.filter((commit) => commit.outcome === outcome).length),
      omitted: selection.omitted,
    },
    ...(context && { context }),
    commits,
  };
  await fillFolder(out, async (folder) => {
    if (rows.length > 0) await atomicWrite(join(folder, FUNCTIONS_FILE), jsonLines(rows));
    if (pairs.length > 0) await atomicWrite(join(folder, PAIRS_FILE), jsonLines(pairs.flat()));
    if (fixes.length > 0) await atomicWrite(join(folder, MINED_FIXES), fixes.map(fixLine));
    await atomicWriteJson(join(folder, MANIFEST_FILE), manifest);
  });
  return manifest;
}

type Advisory = Pick<Fix, "cve" | "cwe" | "description">;

/** Joins what a commit's entries say. An entry that may name no fix lends its text and CWEs to those with its CVE. */
function advisories(listed: readonly Fix[]): (fixes: readonly Fix[]) => Advisory {
  const loose = listed.filter(
    ({ revision, namedAs, withdrawn }) => (revision === null || namedAs === "range-end") && !withdrawn,
  );
  const byCve = groupBy(
    loose.flatMap((fix) => fix.cve.map((id) => ({ id, fix }))),
    ({ id }) => id,
  );
  return (fixes) => {
    const cve = [...new Set(fixes.flatMap(({ cve }) => cve))];
    const all = [...fixes, ...cve.flatMap((id) => byCve.get(id) ?? []).map(({ fix }) => fix)];
    const description = all.flatMap(({ description }) => description || []).join("\n");
    return { cve, cwe: [...new Set(all.flatMap(({ cwe }) => cwe))], description };
  };
}

async function mineCommit(
  store: ObjectStore,
  selection: Selection,
  candidate: Candidate,
  { description, ...about }: Advisory & { order: number },
  doubtful: boolean,
): Promise<CommitAccount> {
  const named = {
    commit: candidate.commit?.id ?? null,
    given: candidate.fixes.map(({ given }) => given),
    cve: about.cve,
  };
  if (!candidate.commit) return { ...named, ...candidate.leftOut, changes: [] };
  const commit = { ...candidate.commit, ...about };
  const found = await readChanges(store, commit, candidate.since);
  const leftOut = candidate.leftOut ?? found.leftOut ?? unmasked(candidate, found, selection);
  if (!candidate.repairsNothing) selection.suspect(commit, found, candidate);
  if (leftOut) return { ...named, ...leftOut, changes: [] };

  const rules = labelChanges(found, description, doubtful);
  const changes = found.changes.map(({ before: { file, name } }, at) => ({ file, name, rule: rules[at] }));
  if (rules.some(Boolean))
    return { ...named, outcome: selection.add(commit, found, changes) ? "mined" : "repeat", changes };
  if (countFunctions(found.changes) > 1) return { ...named, outcome: "several-functions", changes };
  const [{ file, what }] = found.others;
  return { ...named, outcome: "other-changes", detail: `${file}: ${what}`, changes };
}

/** A revert or a release that only its changes give away. */
function unmasked({ fixes }: Candidate, found: CommitChanges, selection: Selection): LeftOut | null {
  if (selection.undoesFix(found)) return { outcome: "revert" };
  const setsVersion = found.changes.every(({ before }) => /version$/i.test(before.name));
  return setsVersion && fixes.every(({ namedAs }) => namedAs === "range-end") ? { outcome: "release" } : null;
}

function* jsonLines(rows: readonly MinedRow[]): Generator<string> {
  for (const row of rows) yield `${JSON.stringify(row)}\n`;
}
