import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { beforeAll, expect, it } from "vitest";
import { writeExample } from "../../src/index.js";
import { cli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";

const example = join(scratch(), "example");
const at = (name) => join(example, name);
beforeAll(() => writeExample({ out: example }));

it("evaluate adds colour only where it is wanted, and never lets a name drive the terminal", async () => {
  const command = ["evaluate", `\x1b[2Jx=${at("a.test.txt")}`, "--data", at("test.jsonl"), "--resamples", 100];
  const run = async (FORCE_COLOR) => (await cli(command, { env: { FORCE_COLOR, NO_COLOR: undefined } })).stdout;
  const [plain, coloured] = await Promise.all([run(undefined), run("1")]);
  expect(plain).not.toContain("\x1b");
  expect(coloured.split("\n")[0]).toBe("\x1b[1m\\u001b[2Jx beats chance.\x1b[22m");
  expect(stripVTControlCharacters(coloured)).toBe(plain);
});
