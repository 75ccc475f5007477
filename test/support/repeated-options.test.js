import { expect, it } from "vitest";
import { createProgram } from "../../src/cli/program.js";

/** Two values that an option accepts, where "1" and "2" will not do. */
const VALUES = {
  "audit --fail-on": ["leak", "overlap"],
  "clean --drop": ["leak", "overlap"],
  "scan --fail-on": ["flagged", "unparsed"],
};

/** The value that the command would run with, or the error's message. */
async function parsed(name, option, values) {
  const command = (await createProgram([name])).commands.find((one) => one.name() === name);
  command.exitOverride().configureOutput({ writeErr() {} });
  try {
    command.parseOptions(values.flatMap((value) => [option.long, value]));
    return { value: command.getOptionValue(option.attributeName()) };
  } catch ({ message }) {
    return { message };
  }
}

const commands = new Map((await createProgram()).commands.map((command) => [command.name(), command]));
const optionOf = (name, flag) => commands.get(name).options.find(({ long }) => long === flag);

it.each([...commands.keys()])("%s keeps both values of each option, or refuses the second", async (name) => {
  for (const option of commands.get(name).options.filter(({ required }) => required)) {
    const [a, b] = VALUES[`${name} ${option.long}`] ?? option.argChoices ?? ["1", "2"];
    const { value, message } = await parsed(name, option, [a, b]);
    if (message) expect(message).toContain(`${option.long} takes one value, but was given "${a}" and "${b}".`);
    else expect(value.map(String), option.long).toEqual([a, b]);
  }
});

it.each([
  ["study", "--model", ["a,b", "c"], ["a", "b", "c"]],
  ["evaluate", "--data", ["a=1", "b=2", "c=3"], ["a=1", "b=2", "c=3"]],
  ["audit", "--fail-on", ["leak", "leak,overlap"], ["leak", "overlap"]],
])("%s %s collects", async (name, flag, values, value) => {
  expect(await parsed(name, optionOf(name, flag), values)).toEqual({ value });
});

it.each([
  ["split", "--sizes", ["80,10,10", "10,10,80"], /takes one value/],
  ["probe", "--seed", ["1", "1"], /takes one value/],
  ["evaluate", "--score-column", ["a", "b"], /NAME=FILE#COLUMN.*NAME=FILE#a,FILE#b or 'NAME=FILE#seed\*'/],
  ["compare", "--flag-column", ["a", "b"], /NAME=FILE#COLUMN/],
])("%s %s is refused as %j", async (name, flag, values, message) => {
  expect((await parsed(name, optionOf(name, flag), values)).message).toMatch(message);
});
