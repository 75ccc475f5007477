import type { Audit, Telltale } from "../../../records/audit.js";
import { groupBy } from "../../../support/group-by.js";
import { agreeing, capitalised } from "../../../support/text.js";
import type { Blocks } from "../../document.js";
import { formatShare } from "../../format.js";
import { link, type Span } from "../../inline.js";
import { shareColumn, tableOf, textColumn } from "../../table.js";
import { rowLabel } from "./findings.js";
import { ofSplit, quoting, type Statement, sentence, spanList } from "./wording.js";

/** A yes-or-no rule with this gap between its shares of the classes has a ROC-AUC of 0.6, as a notable shortcut has. */
const NOTABLE_GAP = 0.2;
const NAMED = 3;

const IN_TEST = {
  holds: { own: "The same holds in the test data", all: " and in the test data" },
  fades: { own: "That does not hold in the test data", all: ", but not in the test data" },
  unclear: { own: "The test data cannot show whether that holds", all: " (the test data is too little to tell)" },
};

const CAUSES: Record<Telltale["kind"], string> = {
  token: "a single token",
  "name-part": "telling names",
  "comment-word": "comments",
  "string-word": "words in strings",
  layout: "the code's layout",
};

const searchedSplit = ({ splits }: Telltale) => Object.keys(splits)[0];
const idOf = (telltale: Telltale, all: readonly Telltale[]) => `telltale-${all.indexOf(telltale) + 1}`;

/** A token such as `strcpy` may be the very flaw, which no count can tell. A comment or the layout never is. */
const mayBeTheFlaw = ({ kind }: Telltale) => kind === "token";

function meaningOf(alike: readonly Telltale[]): string {
  const [first] = alike;
  const [they, them] = alike.length > 1 ? ["they are", "them"] : ["it is", "it"];
  const harm =
    first.inTest === "fades"
      ? "learn what will not help it in the test"
      : `score from ${them} without reading the rest`;
  if (mayBeTheFlaw(first))
    return `That is as it should be if ${they} the flaw or its fix. If not, a model can ${harm}.`;
  return `A model can ${harm}.${alike.every(({ removedByCompact }) => removedByCompact) ? ` --text compact removes ${them}.` : ""}`;
}

/** One statement for each group of tell-tales that behave alike in the test split. Tokens get groups of their own. */
export function telltaleStatements({ telltales }: Audit): Statement[] {
  return [...groupBy(telltales, (one) => `${one.inTest} ${mayBeTheFlaw(one)}`).values()].map((alike) => {
    const [first] = alike;
    const { inTest, matched, kind } = first;
    const areTokens = alike.length > 1 && alike.every(({ feature }) => feature.startsWith("the token "));
    const named = alike.slice(0, alike.length > NAMED + 1 ? NAMED : undefined).map((one, place) => {
      const feature = areTokens ? one.feature.replace("the token ", "") : one.feature;
      return [link(quoting(place === 0 ? capitalised(feature) : feature), idOf(one, telltales))];
    });
    const more = alike.length - named.length;
    const subject = spanList([...named, ...(more > 0 ? [[link(`${more} more`, "table-audit-telltales")]] : [])]);
    const where = `the ${ofSplit(searchedSplit(first), "data")}${inTest ? IN_TEST[inTest].all : ""}`;
    const text = sentence`${areTokens ? "The tokens " : ""}${subject} ${agreeing(alike.length, "goes", "each go")} with one label in ${where}. ${meaningOf(alike)}`;
    const weight = Math.abs((matched.vulnerable ?? 0) - (matched.benign ?? 0));
    const isNotable = weight >= NOTABLE_GAP;
    const tier = !isNotable ? "informs" : inTest === "fades" ? "blurs" : "inflates";
    const brief = mayBeTheFlaw(first) ? "tokens that go with one label" : `labels given away by ${CAUSES[kind]}`;
    return { tier, weight, text, cause: tier === "inflates" && CAUSES[kind], brief };
  });
}

function remedy({ kind, removedByCompact }: Telltale): string {
  if (removedByCompact) return "--text compact removes comments and layout, and so any tell-tale in them.";
  if (kind === "layout") return "To remove a tell-tale in the layout, format both classes alike.";
  return (
    "A token, name or string that is part of the flaw or its fix is what a detector should learn. Any other must be " +
    "changed in the data, or its functions dropped, since --text compact keeps it."
  );
}

function describe(telltale: Telltale): Span[] {
  const { feature, marks, splits, inTest, alike } = telltale;
  const [example] = telltale.examples;
  const other = marks === "vulnerable" ? "benign" : "vulnerable";
  const [searched] = Object.values(splits);
  const [own, others] = [searched[marks], searched[other]].map((share) => formatShare(share ?? 0));
  const tested = [splits.test?.[marks], splits.test?.[other]].map((share) =>
    share == null ? "–" : formatShare(share),
  );
  const functions = ofSplit(searchedSplit(telltale), "functions");
  return [
    ...sentence`${quoting(capitalised(feature))} marks ${own} of the ${marks} ${functions} and ${others} of the ${other} ones. `,
    inTest ? `${IN_TEST[inTest].own} (${tested.join(" and ")}). ` : "",
    ...(alike.length > 0 ? sentence`Mostly the same functions have ${spanList(alike.map(quoting))}. ` : []),
    example ? `For an example, see ${example.row.file} row ${example.row.row + 1}, line ${example.line}.` : "",
  ];
}

export function telltaleBlocks({ telltales, splits }: Audit): Blocks {
  const caption =
    "A tell-tale is a token, word or habit of layout that is common in one class and rare in the other, even among " +
    "functions of like length and project. It may be the flaw or its fix, or an accident of how the data was made. " +
    "Each cell is the share of a class that has it.";
  const shares = (Object.keys(splits) as (keyof Audit["splits"])[]).flatMap((split) =>
    (["vulnerable", "benign"] as const).map((label) =>
      shareColumn<Telltale>(`${capitalised(split)}, ${label}`, (telltale) => telltale.splits[split]?.[label]),
    ),
  );
  const entries = telltales.map((telltale) => ({
    facets: [telltale.marks],
    id: idOf(telltale, telltales),
    title: quoting(capitalised(telltale.feature)),
    subtitle: `a sample of ${telltale.examples.length} of the ${telltale.marks} functions that it marks`,
    body: telltale.examples.map(({ row, line, text }) => [
      { paragraph: `${rowLabel(row)}, line ${line}:` },
      { code: text },
    ]),
  }));
  return [
    tableOf({ name: "audit-telltales", title: "Tell-tales", caption }, telltales, [
      textColumn("Feature", (one) => [link(quoting(one.feature), idOf(one, telltales))], "prose"),
      ...shares,
      textColumn("In test", ({ inTest }) => inTest),
    ]),
    { list: telltales.map(describe) },
    [...new Set(telltales.map(remedy))].map((paragraph) => ({ paragraph })),
    { entries, id: "telltales", noun: "tell-tales", facets: ["Marks"] },
  ];
}
