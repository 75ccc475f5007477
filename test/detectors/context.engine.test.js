import { join } from "node:path";
import { expect, it } from "vitest";
import { tokenLines } from "../../src/detectors/network/token-lines.js";
import { evaluate, loadModel, predict, scan, trainDetector } from "../../src/index.js";
import { textsAs } from "../../src/languages/row-texts.js";
import { tokenize } from "../../src/tokenizer/tokenize.js";
import { loadTokenizer } from "../../src/tokenizer/tokenizer.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { SMALL, smallTokenizerFolder } from "../harness/tokenizers.js";
import { toyData, toyRows } from "../harness/toy-data.js";
import { tree } from "../scan/trees.js";

it.each(["raw", "compact"])("%s context comes after the function, and lies on none of its lines", async (text) => {
  const tokenizer = await loadTokenizer(smallTokenizerFolder(Object.keys(SMALL.variants)[0]));
  const file = { rows: [{ func: "int f() {\n  g();\n}", message: "Fix", context: [{ text: "void g() {\n}" }] }] };
  const [alone, beside] = await Promise.all(
    ["none", "real"].map(async (context) => {
      const form = { text, commitContext: true, context };
      return [...(await tokenLines(tokenizer, file, form, await tokenize(tokenizer, textsAs(file, form))))];
    }),
  );
  expect(new Set(alone)).toEqual(new Set([0, 1, 2, 3]));
  expect(beside.slice(0, alone.length)).toEqual(alone);
  expect(new Set(beside.slice(alone.length))).toEqual(new Set([0]));
});

it("a network learns from context, and its saved model is given it or refuses", async () => {
  const inContext = ({ func, target }) => ({
    func: func.replace(/[gp][eu]ts/, "read"),
    target,
    context: [
      { relation: "macro", name: "read", file: "a.h", line: 1, text: `#define read ${target ? "gets" : "puts"}` },
    ],
  });
  const data = toyData((rows) => rows.map(inContext), 2);
  const recipe = { model: "tiny", epochs: 4, batchSize: 8, maxLength: 64, threads: 1 };
  const { model } = await trainDetector({ data, ...recipe, context: "real", out: scratch() });
  const { predictions } = await predict({ model, data: join(data, "test.jsonl") });
  expect([...predictions.flags]).toEqual(toyRows("test", 40, 2).map(({ target }) => target));

  const bare = writeJsonl(join(scratch(), "bare.jsonl"), toyRows("test", 4));
  await expect(predict({ model, data: bare })).rejects.toThrow(/has no context/);
  const said = [];
  await predict({ model, data: bare, context: "none", onProgress: ({ message }) => said.push(message) });
  expect(said.join()).toContain("was trained with --context real");

  const rows = toyRows("test", 8, 2);
  const sources = rows.map(inContext).map(({ func, context }, row) => [`${row}.c`, `${context[0].text}\n${func}`]);
  const options = { path: tree(Object.fromEntries(sources)), model, top: 8 };
  const { functions } = await scan(options);
  const byFile = functions.toSorted((a, b) => a.file.localeCompare(b.file));
  expect(byFile.map(({ score }) => Math.round(score))).toEqual(rows.map(({ target }) => target));
  expect((await scan({ ...options, context: "none" })).model.summary[0]).toContain("with --context none are unknown");
});

it("a saved model that reads commit messages is given them when it is judged", async () => {
  const told = ({ func, target }) => ({
    func: func.replace(/[gp][eu]ts/, "read"),
    target,
    commit_message: target ? "gets" : "puts",
  });
  const data = toyData((rows) => rows.map(told), 2);
  const recipe = { model: "tiny", epochs: 4, batchSize: 8, maxLength: 64, threads: 1 };
  const { model } = await trainDetector({ data, ...recipe, commitContext: true, out: scratch() });
  const predictions = await loadModel(model);
  const { metrics } = await evaluate({ data: join(data, "test.jsonl"), predictions, resamples: 0 });
  expect(metrics.rocAuc).toBe(1);
});
