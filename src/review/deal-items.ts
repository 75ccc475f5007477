import type { Entry } from "../audit/corpus.js";
import type { DealtItem } from "../records/review.js";
import type { ReviewItem } from "../records/review-item.js";
import { Random } from "../support/random.js";

/** An entry with the other half of its pair, the vulnerable one first. */
const withPartner = (entry: Entry) =>
  entry.partner ? [entry, entry.partner].sort((a, b) => b.row.label - a.row.label) : [entry];

/**
 * The entries to judge and why each is dealt, in the order in which they are shown. Pairs and single functions are put
 * in a seeded order, and the first `random` entries of each class are drawn. A pair has one entry of each class, so each
 * class's draw is a simple random sample, and where all rows are paired the two draws are the same pairs.
 */
export function dealEntries(
  entries: readonly Entry[],
  ranked: readonly Entry[],
  { random, suspects, seed }: { random: number; suspects: number; seed: number },
): [Entry, DealtItem["dealt"]][] {
  const units = entries.map(withPartner).filter(([first], place) => first === entries[place]);
  const order = new Random("draw", seed).shuffle([...units]).flat();
  const drawn = new Set([0, 1].flatMap((label) => order.filter(({ row }) => row.label === label).slice(0, random)));
  const doubted = new Set(ranked.filter((entry) => !drawn.has(entry)).slice(0, suspects));
  const dealt = units.filter((unit) => unit.some((entry) => drawn.has(entry) || doubted.has(entry)));
  return new Random("order", seed)
    .shuffle(dealt)
    .flat()
    .map((entry) => [entry, drawn.has(entry) ? "random" : doubted.has(entry) ? "suspect" : "partner"]);
}

/** What a judge sees. A dataset may give a commit's details in just one file, or on one half of a pair. */
export function itemOf(entry: Entry, id: string): ReviewItem {
  const rows = [entry, entry.partner].flatMap((half) => half?.places.map(({ row }) => row) ?? []);
  const first = (key: "project" | "commit" | "message" | "advisory") => rows.find((row) => row[key])?.[key] ?? null;
  return {
    id,
    label: entry.row.label,
    func: entry.row.func,
    partner: entry.partner?.row.func ?? entry.row.fix ?? null,
    project: first("project"),
    commit: first("commit"),
    message: first("message"),
    cves: [...new Set(rows.flatMap(({ cves }) => cves ?? []))],
    cwe: [...new Set(rows.flatMap(({ cwe }) => cwe))],
    advisory: first("advisory"),
  };
}
