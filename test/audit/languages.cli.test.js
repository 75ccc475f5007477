import { expect, it } from "vitest";
import { cli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { pair, writeDataset } from "./datasets.js";

const INDENTED = ["def save(u):\n  if u.ok:\n    log()\n  write()", "def save(u):\n  if u.ok:\n    log()\n    write()"];
const DIVIDED = ["def page(n):\n  return n // size", "def page(n):\n  return n // max(size, 1)"];

it("Python loses no pair to a rule for C, once --language names it as a warning asks", async () => {
  const folder = writeDataset({ train_paired: [INDENTED, DIVIDED].flatMap((halves) => pair(...halves)) });
  const clean = (...flags) => cli(["clean", folder, "--out", scratch(), ...flags]);
  expect((await clean()).stderr).toMatch(/look like Python.*--language python/);
  const { stdout, stderr } = await clean("--language", "python");
  expect([stdout, stderr]).toEqual([expect.stringMatching(/Nothing had to be removed/), ""]);
});
