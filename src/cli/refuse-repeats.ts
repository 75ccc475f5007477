import { isDeepStrictEqual } from "node:util";
import type { Command } from "commander";
import { printable } from "../support/text.js";

const COLUMN_ADVICE =
  " Give each detector its column as NAME=FILE#COLUMN, and one detector's seeds as NAME=FILE#a,FILE#b or 'NAME=FILE#seed*'.";

/** Whether an option collected its new value into a list, and so did not replace the earlier one. */
function hasKept(earlier: unknown, now: unknown): boolean {
  return Array.isArray(earlier) && Array.isArray(now) && isDeepStrictEqual(now.slice(0, earlier.length), earlier);
}

/** Makes it an error for an option's second value to replace its first, in a command and in all those under it. */
export function refuseRepeats(command: Command): void {
  for (const option of command.options.filter((option) => option.required || option.optional)) {
    let earlier: { text: string; value: unknown } | undefined;
    // Commander's own listener has stored the parsed value by now.
    command.on(`option:${option.name()}`, (text: string) => {
      const value: unknown = command.getOptionValue(option.attributeName());
      if (earlier && !hasKept(earlier.value, value)) {
        const advice = /^(score|flag)-column$/.test(option.name()) ? COLUMN_ADVICE : "";
        const fault = `${option.long} takes one value, but was given "${earlier.text}" and "${text}".`;
        command.error(`error: ${printable(fault)}${advice}`);
      }
      earlier = { text, value };
    });
  }
  command.commands.forEach(refuseRepeats);
}
