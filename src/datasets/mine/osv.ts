import { z } from "zod";
import { cwesOf } from "../../data/field-values.js";
import { isObject } from "../../data/formats/source-record.js";
import { InputError } from "../../support/errors.js";
import { commitInLink, cvesIn, type Fix } from "./fix.js";

const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const words = z.string().nullish();
const RANGE_TYPE = z.enum(["GIT", "SEMVER", "ECOSYSTEM"]);

/** The parts of https://ossf.github.io/osv-schema/ that we read. Any list may be null. */
const ADVISORY = z.object({
  id: z.string(),
  aliases: listOf(z.string()),
  upstream: listOf(z.string()),
  withdrawn: words,
  summary: words,
  details: words,
  references: listOf(z.object({ type: words, url: z.string() })),
  affected: listOf(
    z.object({
      ranges: listOf(z.object({ type: RANGE_TYPE, events: listOf(z.object({ introduced: words, fixed: words })) })),
      ecosystem_specific: z.unknown().optional(),
      database_specific: z.unknown().optional(),
    }),
  ),
  database_specific: z.unknown().optional(),
});

export function isAdvisory(record: Record<string, unknown>): boolean {
  return "id" in record && ["affected", "references", "schema_version", "modified"].some((key) => key in record);
}

/** The texts that lie under matching keys, at any depth. The schema leaves these parts to each database. */
function textsUnder(value: unknown, key: RegExp, inside = false): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => textsUnder(item, key, inside));
  if (!isObject(value)) return inside && typeof value === "string" ? [value] : [];
  return Object.entries(value).flatMap(([name, member]) => textsUnder(member, key, inside || key.test(name)));
}

/**
 * An advisory's fixes are the commits of its FIX references, and the `fixed` ends of its GIT ranges that it also links.
 * With neither they are its other links to commits, since GitHub's advisories call every link WEB. The other ends follow.
 */
export function fixesOfAdvisory(record: unknown, place: string): Fix[] {
  const parsed = ADVISORY.safeParse(record);
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw new InputError(`${place} is no valid OSV advisory. At ${path.join(".")}: ${message}. Mend or remove it.`);
  }
  const { id, aliases, upstream, withdrawn, summary, details, references, affected, database_specific } = parsed.data;
  const events = affected.flatMap(({ ranges }) => ranges).flatMap(({ type, events }) => (type === "GIT" ? events : []));
  const linksOf = (wanted: RegExp) =>
    references.flatMap(({ type, url }) => (wanted.test(type ?? "WEB") && commitInLink(url)) || []);
  const introducing = [...linksOf(/^INTRODUCED$/), ...events.flatMap(({ introduced }) => introduced ?? [])];
  const links = linksOf(/./).filter((hash) => !introducing.some((other) => other.startsWith(hash)));
  const ends = events.flatMap(({ fixed }) => fixed ?? []);
  const isLinked = (end: string) => links.some((hash) => end.toLowerCase().startsWith(hash));
  const stated = [...linksOf(/^FIX$/), ...ends.filter(isLinked)];
  const linked = stated.length > 0 ? stated : links;
  // OSS-Fuzz gives "START:END" where it could not find the one commit. Its other ends are copies of that END.
  const fixedRanges = textsUnder(affected, /^fixed_range$/).map((range) => range.split(/\W+/));
  const fixedSince = fixedRanges.find(([, end]) => ends.includes(end))?.[0];
  const [own, inherited] = [[id, ...aliases], upstream].map((ids) => cvesIn(ids.join(" ")));
  // A distribution's advisory on several flaws does not say which of them a part of its text is about.
  const isBundle = inherited.length > 1 && linked.length + ends.length === 0;
  const symbols = textsUnder(affected, /^(?:symbols|(?:affected_)?functions)$/);
  const advisory = {
    cve: own.length > 0 || isBundle ? own : inherited,
    cwe: cwesOf(textsUnder([database_specific, affected], /^cwe/i).join(" ")),
    description: [summary, details, ...symbols.map((symbol) => `\`${symbol}\``)].filter(Boolean).join("\n"),
    withdrawn: Boolean(withdrawn),
  };
  const named = (revisions: string[], how: Partial<Fix>) =>
    [...new Set(revisions)].map((revision) => ({
      ...advisory,
      revision,
      given: `${id} ${revision}`,
      links: linked,
      ...how,
    }));
  const fixes = [
    ...named(linked, { namedAs: stated.length > 0 ? "fix" : "link" }),
    ...named(
      ends.filter((end) => !isLinked(end)),
      { namedAs: "range-end", fixedSince },
    ),
  ];
  return fixes.length > 0 ? fixes : [{ ...advisory, revision: null, given: id }];
}
