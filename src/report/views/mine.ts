import type { LabelRule, MineManifest, Omission, Outcome } from "../../records/mine.js";
import { sentences } from "../../support/text.js";
import type { Document } from "../document.js";
import { counted, formatCount, listOf } from "../format.js";
import { countTable } from "../table.js";
import { contextAccount } from "./context.js";

const OUTCOME_WORDS: Record<Outcome, string> = {
  mined: "mined",
  withdrawn: "its advisory was withdrawn",
  "no-commit": "the entry names no commit",
  unknown: "the repository has no such commit",
  ambiguous: "its short hash fits several objects",
  release: "it is a release",
  "range-end": "it only ends an advisory's range, and another commit may be the fix",
  "old-link": "its advisory also links a much later commit, so it may have brought the flaw in",
  series: "it is one of a long series that its advisory links",
  revert: "it is a revert",
  merge: "it is a merge that no advisory names as the fix",
  root: "it has no parent",
  "parent-missing": "its parent is missing, as from a shallow clone",
  "objects-missing": "its files are missing, as from a partial clone",
  "no-source": "it changes no source file in a known language",
  "tests-only": "it changes only tests",
  unparsed: "it changes code that could not be parsed",
  "no-function": "it changes no existing function",
  cosmetic: "its changes to functions are cosmetic",
  "several-functions": "it changes several functions, and no rule picks one",
  "other-changes": "it changes one function, and something else that could be the fix",
  repeat: "it repeats an earlier fix, as a backport does",
};

const RULE_WORDS: Record<LabelRule, string> = {
  "only-function": "it is the only one that its commit changes",
  "named-function": "the advisory names it",
  "named-file": "it is the only one changed in a file that the advisory names",
  doubtful: "doubtful: it is one of several that its commit changes",
};

const OMISSION_WORDS: Record<Omission, string> = {
  copy: "another row has the same code",
  "later-vulnerable": "another listed fix may mend it",
  unlabelled: "the fix changes it, and no rule picks it",
  added: "the fix adds it",
  cosmetic: "the fix changes it cosmetically",
};

function advice({ counts, commits, grep }: MineManifest): string[] {
  const { outcomes, described, listed, vulnerable, pairs, rules } = counts;
  const shared = listed - commits.length;
  const unfound = commits.filter(({ commit, outcome }) => commit === null && outcome !== "withdrawn");
  const examples = unfound
    .slice(0, 3)
    .map(({ given, detail }) => `${given[0].slice(0, 80)}${detail ? ` (${detail})` : ""}`);
  return sentences([
    grep !== null && vulnerable > 0 && "A commit that --grep matches need not be a security fix, so read some of them.",
    rules.doubtful > 0 && `Under --doubtful, ${counted(rules.doubtful, "vulnerable function")} may be bystanders.`,
    unfound.length > 0 && `Not found: ${listOf(unfound.length > 3 ? [...examples, "others"] : examples)}.`,
    vulnerable > pairs &&
      `Pairs are lacking for ${counted(vulnerable - pairs, "vulnerable function")}: ` +
        "another fix mends the function again, or the fix deletes it.",
    outcomes["parent-missing"] + outcomes["objects-missing"] > 0 &&
      "Nothing was fetched. A full clone would give more.",
    shared > 0 && `Of the ${formatCount(listed)} entries, ${formatCount(shared)} named a commit again.`,
    outcomes.release + outcomes["range-end"] > 0 &&
      "If a release or a range's end is the fix itself, name it in a list.",
    outcomes["several-functions"] + outcomes["other-changes"] > 0 &&
      `${described === 0 ? "Advisories (OSV, or a description column) could pick among a commit's functions. " : ""}` +
        "--doubtful takes all the changed functions of a commit where no rule picks one, with more wrong labels.",
  ]);
}

export function mineDocument(manifest: MineManifest, folder: string): Document {
  const { project, counts, commits } = manifest;
  const { vulnerable, benign, pairs, outcomes } = counts;
  const made =
    vulnerable === 0
      ? `Mined no function from ${counted(commits.length, "commit")} of ${project}.`
      : `Mined ${counted(vulnerable + benign, "function")} of ${project} into ${folder}: ` +
        `${formatCount(vulnerable)} vulnerable and ${formatCount(benign)} benign, with ` +
        `${counted(pairs, "pair")}, from ${formatCount(outcomes.mined)} of ${counted(commits.length, "commit")}.`;
  const context = manifest.context && contextAccount(manifest.context);
  const answer = [
    { headline: made },
    countTable(["Commits", "What became of each"], outcomes, OUTCOME_WORDS),
    context && [{ paragraph: context.headline }, context.table],
  ];
  const labels = [
    countTable(["Functions", "Vulnerable because"], counts.rules, RULE_WORDS),
    countTable(["Functions", "Left out of the mined commits because"], counts.omitted, OMISSION_WORDS),
  ];
  const read = manifest.fixes.map(
    ({ path, columns }) => columns && `Columns read from ${path}: ${columns.join(", ")}.`,
  );
  const cautions = [
    { list: [...advice(manifest), ...(context?.cautions ?? [])], callout: "Keep in mind" },
    { paragraph: sentences(read).join(" ") },
  ];
  return { summary: [answer, cautions], sections: [{ title: "Commits", blocks: [answer, labels, cautions] }] };
}
