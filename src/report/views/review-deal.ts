import { type ReviewDeal, reviewFiles } from "../../records/review.js";
import { sentences } from "../../support/text.js";
import type { Document } from "../document.js";
import { counted, shellCommand } from "../format.js";

export function dealDocument({ dataset, dealtItems, suspects, withheld, notes }: ReviewDeal, folder: string): Document {
  const files = reviewFiles(folder);
  const count = (why: string) => dealtItems.filter(({ dealt }) => dealt === why).length;
  const others = count("partner") > 0 ? `, and ${count("partner")} as the other half of a pair` : "";
  const headline = `Dealt ${counted(dealtItems.length, "label")} of ${dataset}: ${count("random")} at random, ${count("suspect")} as suspects${others}.`;
  const paragraph =
    `${files.suspects} ranks ${counted(suspects, "suspect")}. Send each judge ${files.page} alone, since the other ` +
    "files tell why a label was dealt. With the files that they save, run:";
  const list = sentences([
    withheld > 0 &&
      `Out-of-fold predictions alone doubt ${counted(withheld, "label")} outside the training split. None is dealt as a suspect: ` +
        "repairing just those would bend a test set towards the predictions.",
    withheld > 0 &&
      dealtItems.some(({ split }) => split === "all") &&
      "If no detector will be tested on this data, add --for-training.",
    ...notes,
  ]);
  const code = `${shellCommand(["vulnassay", "review", folder, "--reviews"])} FILE…`;
  return {
    summary: [{ headline }, { paragraph }, { code, isCommand: true }, { list, callout: "Keep in mind" }],
    sections: [],
  };
}
