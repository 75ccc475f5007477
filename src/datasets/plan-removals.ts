import { CHECKS } from "../audit/checks/checks.js";
import { buildCorpus, type Corpus, type CorpusOptions, type Entry, namePlace, nameRow } from "../audit/corpus.js";
import { type CheckedFinding, checksFor, runChecks, skippedScopes } from "../audit/run-checks.js";
import type { Dataset, LabelledRow } from "../data/row.js";
import type { Audit } from "../records/audit.js";
import type { Removal } from "../records/clean-manifest.js";
import { type FindingKind, isOfKind } from "../records/finding-kinds.js";
import { groupBy } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";

interface Reason {
  finding: CheckedFinding;
  counterpart?: Entry;
}

/**
 * The rows to remove so that no finding of `kinds` is left. It looks again after each round, since removing rows can
 * uncover a finding: the two halves of a former pair may be near-duplicates.
 */
export async function planRemovals(
  dataset: Dataset,
  kinds: readonly FindingKind[],
  { against, threads, onProgress }: CorpusOptions & { onProgress?: OnProgress },
) {
  const removed = new Map<LabelledRow, Removal>();
  let skipped: Audit["skipped"] | undefined;
  let corpus: Corpus | undefined;
  for (;;) {
    corpus = await buildCorpus(
      withRows(dataset, (row) => (removed.has(row) ? [] : row)),
      { against, threads, earlier: corpus },
    );
    const checked = runChecks(corpus, checksFor(kinds), onProgress);
    skipped ??= [
      ...checked.skipped,
      ...skippedScopes(corpus).filter(({ check }) => kinds.some((kind) => kind === check)),
    ];
    const findings = checked.findings.filter((finding) => isOfKind(finding, kinds));
    const before = removed.size;
    recordRemovals(chooseEntries(corpus, findings), removed);
    if (removed.size === before) return { removed, skipped };
  }
}

/** A dataset with each row replaced, or left out. */
export function withRows(dataset: Dataset, replace: (row: LabelledRow) => LabelledRow | []): Dataset {
  const splits = Object.entries(dataset.splits).map(([name, split]) => {
    const [full, paired] = [split.full, split.paired].map(
      (file) => file && { ...file, rows: file.rows.flatMap(replace) },
    );
    return [name, { full, paired }];
  });
  return { ...dataset, splits: Object.fromEntries(splits) };
}

/** Of a leak the earlier split's rows go, of copies in one split all but one, and of any other finding every row. */
function chooseEntries(corpus: Corpus, findings: readonly CheckedFinding[]): Map<Entry, Reason> {
  const chosen = new Map<Entry, Reason>();
  const keepsOne = (finding: CheckedFinding) => !finding.between && CHECKS[finding.check].copies !== undefined;
  for (const finding of findings.filter((finding) => !keepsOne(finding))) {
    const counterpart = finding.between && finding.entries.at(-1);
    for (const entry of finding.entries) {
      if (!chosen.has(entry) && entry.part !== finding.between?.[1]) chosen.set(entry, { finding, counterpart });
    }
  }
  chooseCopies(corpus, findings.filter(keepsOne), chosen);
  return chosen;
}

/** An entry goes only if it copies one that stays. Pairs are kept first, then vulnerable rows, then earlier rows. */
function chooseCopies(corpus: Corpus, findings: readonly CheckedFinding[], chosen: Map<Entry, Reason>): void {
  const memberships = findings.flatMap((finding) => {
    const kept: Entry[] = [];
    return finding.entries.map((entry) => ({ entry, finding, kept }));
  });
  const findingsOf = groupBy(memberships, ({ entry }) => entry);
  const singles = corpus.entries.filter((entry) => !entry.partner && findingsOf.has(entry));
  const units = [
    ...corpus.pairs.map((pair) => [pair.vulnerable, pair.fixed]),
    ...singles.toSorted((a, b) => b.row.label - a.row.label).map((entry) => [entry]),
  ];
  for (const unit of units) {
    for (const { entry, finding, kept } of unit.flatMap((member) => findingsOf.get(member) ?? [])) {
      const counterpart = kept.find((earlier) => CHECKS[finding.check].copies?.(earlier, entry));
      if (counterpart && !chosen.has(entry)) chosen.set(entry, { finding, counterpart });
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
  for (const [entry, { finding, counterpart }] of chosen) {
    const { check, scope, detail } = finding;
    const why = { check, ...(scope && { scope }), detail, ...(counterpart && { counterpart: nameRow(counterpart) }) };
    const partnerPlaces = entry.partner && !chosen.has(entry.partner) ? entry.partner.places.slice(-1) : [];
    for (const place of [...entry.places, ...partnerPlaces]) {
      const because = entry.places.includes(place) ? "finding" : "pair";
      removed.set(place.row, { ...namePlace(place), because, ...why });
    }
  }
}
