import { DisjointSets } from "../../support/disjoint-sets.js";
import { groupBy, groupKnown } from "../../support/group-by.js";
import { type Entry, PARTS } from "../corpus.js";
import { MIN_JACCARD, resemblance, SimilarSets } from "../similar-sets.js";
import type { RawFinding } from "./check.js";

/** The entries of one part that have the same code. The search sees each such group once. */
interface Copies {
  part: number;
  entries: Entry[];
  /** The `code` hashes of their pairs' other halves. */
  partners: Set<number | null> | null;
}

/** A finding is a connected group in one split or between two, so each row in it resembles another directly. */
export function findNearCopies(entries: readonly Entry[]): RawFinding[] {
  const nodes = collapseCopies(entries);
  return linkAlike(nodes).flatMap((links) => links.groups().map((ids) => findingOf(ids.map((id) => nodes[id]))));
}

export function areNearCopies(a: Entry, b: Entry): boolean {
  return a.code !== b.code && a.partner !== b && resemblance(a.tokens, b.tokens) >= MIN_JACCARD;
}

function collapseCopies(all: readonly Entry[]): Copies[] {
  return [...groupBy(all, (entry) => entry.part)].flatMap(([part, members]) =>
    Array.from(groupKnown(members, (entry) => entry.code).values(), (entries) => {
      const partners = entries.flatMap((entry) => (entry.partner ? [entry.partner.code] : []));
      return { part: PARTS.indexOf(part), entries, partners: partners.length > 0 ? new Set(partners) : null };
    }),
  );
}

/** Links the near-copies. Each part, and each two parts, get a union–find of their own, so chains do not cross them. */
function linkAlike(nodes: readonly Copies[]): DisjointSets[] {
  const search = new SimilarSets(
    nodes.map((node) => node.entries[0].sketch),
    (id) => nodes[id].entries[0].tokens,
  );
  const parts = Uint8Array.from(nodes, (node) => node.part);
  const linksByParts = new Map<number, DisjointSets>();
  search.forEachCandidate(
    (id) => parts[id],
    (a, b) => {
      const key = (1 << parts[a]) | (1 << parts[b]);
      const links = linksByParts.get(key) ?? new DisjointSets(nodes.length);
      linksByParts.set(key, links);
      if (links.root(a) !== links.root(b) && mayLink(nodes[a], nodes[b]) && search.alike(a, b)) links.join(a, b);
    },
  );
  return [...linksByParts].sort(([a], [b]) => a - b).map(([, links]) => links);
}

function mayLink(a: Copies, b: Copies): boolean {
  const { code, part } = b.entries[0];
  return a.part === b.part ? part !== "other" && !a.partners?.has(code) : a.entries[0].code !== code;
}

function findingOf(group: readonly Copies[]): RawFinding {
  const entries = group.flatMap((node) => node.entries);
  const [first, last] = [group[0], group[group.length - 1]].map((node) => PARTS[node.part]);
  const detail = `${group.length} versions, each with at least ${100 * MIN_JACCARD}% of its five-token sequences in common with another`;
  if (first !== last) return { detail, entries, between: [first, last] };
  if (!isLikelyPair(entries)) return { detail, entries };
  const likely = "probably a function and its fix: near-copies with opposite labels in one commit";
  return { detail: likely, entries, likelyPair: true };
}

function isLikelyPair(entries: readonly Entry[]): boolean {
  const [a, b] = entries;
  const inOneCommit = a.commit !== null && a.commit === b.commit;
  return entries.length === 2 && inOneCommit && a.row.label !== b.row.label && !a.partner && !b.partner;
}
