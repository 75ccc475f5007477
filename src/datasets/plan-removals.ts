import { CHECKS } from "../audit/checks/checks.js";
import { buildCorpus, type Corpus, type Entry, namePlace, nameRow } from "../audit/corpus.js";
import { type CheckedFlag, runChecks, skippedScopes } from "../audit/run-checks.js";
import type { Dataset, LabelledRow } from "../data/row.js";
import type { Audit } from "../records/audit.js";
import type { Removal } from "../records/clean-manifest.js";
import { checksFor, type FindingKind, isOfKind } from "../records/finding-kinds.js";
import { groupBy } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";

interface Reason {
  flag: CheckedFlag;
  counterpart?: Entry;
}

/**
 * The rows to remove so that no finding of `kinds` is left. It looks again after each round, since removing rows can
 * uncover a finding: the two halves of a former pair may be near-duplicates.
 */
export function planRemovals(
  dataset: Dataset,
  kinds: readonly FindingKind[],
  against?: Dataset,
  onProgress?: OnProgress,
) {
  const removed = new Map<LabelledRow, Removal>();
  let skipped: Audit["skipped"] | undefined;
  for (;;) {
    const corpus = buildCorpus(without(dataset, removed), against);
    const checked = runChecks(corpus, checksFor(kinds), onProgress);
    skipped ??= [
      ...checked.skipped,
      ...skippedScopes(corpus).filter(({ check }) => kinds.some((kind) => kind === check)),
    ];
    const flags = checked.flags.filter((flag) => isOfKind(flag, kinds));
    const before = removed.size;
    recordRemovals(chooseEntries(corpus, flags), removed);
    if (removed.size === before) return { removed, skipped };
  }
}

function without(dataset: Dataset, removed: Map<LabelledRow, Removal>): Dataset {
  const splits = Object.entries(dataset.splits).map(([name, split]) => {
    const [full, paired] = [split.full, split.paired].map(
      (file) => file && { ...file, rows: file.rows.filter((row) => !removed.has(row)) },
    );
    return [name, { full, paired }];
  });
  return { ...dataset, splits: Object.fromEntries(splits) };
}

/** Of a leak the earlier split's rows go, of copies in one split all but one, and of any other finding every row. */
function chooseEntries(corpus: Corpus, flags: readonly CheckedFlag[]): Map<Entry, Reason> {
  const chosen = new Map<Entry, Reason>();
  const keepsOne = (flag: CheckedFlag) => !flag.between && CHECKS[flag.check].copies !== undefined;
  for (const flag of flags.filter((flag) => !keepsOne(flag))) {
    const counterpart = flag.between && flag.entries.at(-1);
    for (const entry of flag.entries) {
      if (!chosen.has(entry) && entry.part !== flag.between?.[1]) chosen.set(entry, { flag, counterpart });
    }
  }
  chooseCopies(corpus, flags.filter(keepsOne), chosen);
  return chosen;
}

/** An entry goes only if it copies one that stays. Pairs are kept first, then vulnerable rows, then earlier rows. */
function chooseCopies(corpus: Corpus, flags: readonly CheckedFlag[], chosen: Map<Entry, Reason>): void {
  const memberships = flags.flatMap((flag) => {
    const kept: Entry[] = [];
    return flag.entries.map((entry) => ({ entry, flag, kept }));
  });
  const findingsOf = groupBy(memberships, ({ entry }) => entry);
  const singles = corpus.entries.filter((entry) => !entry.partner && findingsOf.has(entry));
  const units = [
    ...corpus.pairs.map((pair) => [pair.vulnerable, pair.fixed]),
    ...singles.toSorted((a, b) => b.row.label - a.row.label).map((entry) => [entry]),
  ];
  for (const unit of units) {
    for (const { entry, flag, kept } of unit.flatMap((member) => findingsOf.get(member) ?? [])) {
      const counterpart = kept.find((earlier) => CHECKS[flag.check].copies?.(earlier, entry));
      if (counterpart && !chosen.has(entry)) chosen.set(entry, { flag, counterpart });
    }
    const whole = unit.every((entry) => !chosen.has(entry));
    for (const entry of unit) {
      const stays = whole || (!chosen.has(entry) && !entry.places[0].file.data.paired);
      if (stays) for (const { kept } of findingsOf.get(entry) ?? []) kept.push(entry);
    }
  }
}

/** An entry leaves every file that holds it, and takes its pair's other half out of the paired file. */
function recordRemovals(chosen: Map<Entry, Reason>, removed: Map<LabelledRow, Removal>): void {
  for (const [entry, { flag, counterpart }] of chosen) {
    const { check, scope, detail } = flag;
    const why = { check, ...(scope && { scope }), detail, ...(counterpart && { counterpart: nameRow(counterpart) }) };
    const partnerPlaces = entry.partner && !chosen.has(entry.partner) ? entry.partner.places.slice(-1) : [];
    for (const place of [...entry.places, ...partnerPlaces]) {
      const because = entry.places.includes(place) ? "finding" : "pair";
      removed.set(place.row, { ...namePlace(place), because, ...why });
    }
  }
}
