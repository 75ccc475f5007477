import type { Audit, Telltale } from "../../../records/audit.js";
import { groupBy } from "../../../support/group-by.js";
import { capitalised, sentences } from "../../../support/text.js";
import type { Block, Blocks } from "../../document.js";
import { formatShare, listOf } from "../../format.js";
import { shareColumn, tableOf, textColumn } from "../../table.js";
import { rowLabel } from "./findings.js";
import type { Headline } from "./truncation.js";

/** A yes-or-no rule with this gap between its shares of the classes has a ROC-AUC of 0.6, as a notable shortcut has. */
const NOTABLE_GAP = 0.2;

const IN_TEST = {
  holds: { own: "It holds in test", all: "and in test, so a model can score without reading the rest" },
  fades: { own: "It does not hold in test", all: "but not in test, so a model may learn what will not help it there" },
  unclear: { own: "The test split cannot tell whether it holds", all: "and test cannot tell whether that holds" },
};

function searchedSplit({ splits }: Telltale): string {
  const [split] = Object.keys(splits);
  return split === "all" ? "this file" : split;
}

/** One for the tell-tales that fare alike in test. */
export function telltaleHeadlines({ telltales }: Audit): Headline[] {
  return [...groupBy(telltales, ({ inTest }) => inTest)].map(([inTest, alike]) => {
    const [{ matched }] = alike;
    const [noun, gives, it] = alike.length > 1 ? ["Tell-tales", "give", "them"] : ["Tell-tale", "gives", "it"];
    const where = `${searchedSplit(alike[0])}${inTest ? `, ${IN_TEST[inTest].all}` : ""}`;
    const text = sentences([
      `${noun}: ${listOf(alike.map(({ feature }) => feature))} ${gives} the label away in ${where}.`,
      alike.every(({ removedByCompact }) => removedByCompact) && `--text compact removes ${it}.`,
    ]).join(" ");
    const weight = Math.abs((matched.vulnerable ?? 0) - (matched.benign ?? 0));
    const harm = inTest === "fades" ? "blurs" : "inflates";
    return { tier: weight < NOTABLE_GAP ? "informs" : harm, weight, text };
  });
}

function remedy({ kind, removedByCompact }: Telltale): string {
  if (removedByCompact) return "--text compact removes it.";
  if (kind === "layout") return "To remove it, format both classes alike.";
  const edit = kind === "name-part" ? "rename it" : "rewrite or drop those rows";
  return `--text compact keeps it. Unless it is part of the flaw or its fix, ${edit} in the data.`;
}

function describe(telltale: Telltale): string {
  const { feature, marks, splits, inTest, alike, examples } = telltale;
  const other = marks === "vulnerable" ? "benign" : "vulnerable";
  const [searched] = Object.values(splits);
  const [own, others] = [searched[marks], searched[other]].map((share) => formatShare(share ?? 0));
  const tested = [splits.test?.[marks], splits.test?.[other]].map((share) =>
    share == null ? "–" : formatShare(share),
  );
  const [example] = examples;
  return sentences([
    `${capitalised(feature)} marks ${own} of the ${marks} functions of ${searchedSplit(telltale)} and ${others} of the ${other} ones.`,
    inTest && `${IN_TEST[inTest].own} (${tested.join(" and ")}).`,
    alike.length > 0 && `Mostly the same rows have ${listOf(alike)}.`,
    remedy(telltale),
    example && `See ${example.row.file} row ${example.row.row}, line ${example.line}: ${JSON.stringify(example.text)}`,
  ]).join(" ");
}

export function telltaleList({ telltales }: Audit): Block {
  return { list: telltales.map(describe), callout: "Tell-tales" };
}

export function telltaleBlocks({ telltales, splits }: Audit): Blocks {
  const caption =
    "The share of each class that has the feature. Each was found among functions of like length and project.";
  const shares = (Object.keys(splits) as (keyof Audit["splits"])[]).flatMap((split) =>
    (["vulnerable", "benign"] as const).map((label) =>
      shareColumn<Telltale>(`${capitalised(split)}, ${label}`, (telltale) => telltale.splits[split]?.[label]),
    ),
  );
  const entries = telltales.map(({ feature, marks, examples }) => ({
    facets: [marks],
    title: capitalised(feature),
    subtitle: `Examples of ${marks} functions`,
    body: examples.map(({ row, line, text }) => [{ paragraph: `${rowLabel(row)}, line ${line}` }, { code: text }]),
  }));
  return [
    tableOf({ name: "audit-telltales", title: "Tell-tales", caption }, telltales, [
      textColumn("Feature", ({ feature }) => feature, "prose"),
      ...shares,
      textColumn("In test", ({ inTest }) => inTest),
    ]),
    { entries, id: "telltales", noun: "tell-tales", facets: ["Marks"] },
  ];
}
