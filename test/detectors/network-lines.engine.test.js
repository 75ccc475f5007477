import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { sampleDataset } from "../../src/data/sample/sample-dataset.js";
import { fileOfCode } from "../../src/detectors/detector.js";
import { network } from "../../src/detectors/network/network.js";
import { tokenLines } from "../../src/detectors/network/token-lines.js";
import { textsAs } from "../../src/languages/row-texts.js";
import { readCheckpoint } from "../../src/model/checkpoint/read-checkpoint.js";
import { planStudy } from "../../src/study/plan.js";
import { trainDetector } from "../../src/study/train-detector.js";
import { tokenize } from "../../src/tokenizer/tokenize.js";
import { loadTokenizer } from "../../src/tokenizer/tokenizer.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { SMALL, smallTokenizerFolder } from "../harness/tokenizers.js";

describe.each(Object.keys(SMALL.variants))("the lines of the tokens of %s", (variant) => {
  const func = 'int f() {\r\n\r\n  /* é😀 g(\n  x); */ g(x); // x\n\t// }\n  h("😀 \\\n  s");\n}\n';
  const file = fileOfCode("code", [func, ""]);
  file.rows[0].message = "Fix\nthis";
  let tokenizer;
  beforeAll(async () => {
    tokenizer = await loadTokenizer(smallTokenizerFolder(variant));
  });

  it.each([
    ["raw", false, [1, 3, 4, 5, 6, 7, 8]],
    ["compact", true, [1, 4, 6, 7, 8]],
  ])("are the raw function's, for %s text with a message: %s", async (text, commitContext, expected) => {
    const form = { text, commitContext };
    const table = await tokenize(tokenizer, textsAs(file, form));
    const lines = [...(await tokenLines(tokenizer, file, form, table))];
    const onCode = lines.filter((line) => line > 0);
    expect([...new Set(onCode)]).toEqual(expected);
    expect(onCode).toEqual(onCode.toSorted());
    if (commitContext)
      expect(lines.indexOf(1)).toBeGreaterThanOrEqual((await tokenizer.encode(["Fix\nthis"]))[0].length);
  });
});

const RECIPE = { data: "sample", paired: true, objective: "lines", threads: 1 };
const { rows } = sampleDataset().splits.test.paired;

const FEW_PAIRS = scratch();
for (const [place, split] of ["train", "valid", "test"].entries()) {
  const few = rows.slice(12 * place, 12 * place + 12).map(({ func, label }) => ({ func, target: label }));
  writeJsonl(join(FEW_PAIRS, `${split}_paired.jsonl`), few);
}

async function predicted(model, functions, input = {}) {
  const saved = await network.load(model, { device: ["cpu"], threads: 1, precision: "auto", input });
  return saved.predict(fileOfCode("code", functions)).finally(saved.close);
}

describe("tiny under the objective lines", () => {
  let run;
  beforeAll(async () => {
    run = await trainDetector({ ...RECIPE, out: scratch() });
  });

  it("ranks the planted line first in 80% of the sample's test functions, and scores as its run did", async () => {
    const { lines, scores } = await predicted(
      run.model,
      rows.map(({ func }) => func),
    );
    const found = rows.flatMap(({ label, func }, row) => {
      if (label === 0) return [];
      const fixed = rows[row + 1].func.split("\n");
      return lines[row][0] === 1 + func.split("\n").findIndex((line, at) => line !== fixed[at]);
    });
    expect(found.filter(Boolean).length / found.length).toBeGreaterThanOrEqual(0.8);
    const stored = readFileSync(join(run.folder, "predictions.test.txt"), "utf8").trim().split("\n");
    for (const [row, line] of stored.entries())
      expect(Number(line.split("\t")[2])).toBeCloseTo(1 / (1 + Math.exp(-scores[row])), 4);
  });

  it("ranks the lines that a head never read last, and no blank line", async () => {
    const { lines } = await predicted(run.model, ["a\nb\n\nc\nd\n \ngets(line);\n", ""], { maxLength: 5 });
    expect([lines[0].slice(0, 2).sort(), lines[0].slice(2), lines[1]]).toEqual([[1, 2], [4, 5, 7], []]);
  });

  it("takes compact texts for the same input only if the same tokens share a line", async () => {
    const saved = await network.load(run.model, { device: ["cpu"], precision: "auto", input: { text: "compact" } });
    const [plain, moved, joined] = await saved.fingerprints(
      fileOfCode("code", ["a;\nb;", "// c\na;\n\n  b;", "a; b;"]),
    );
    expect([moved === plain, joined === plain]).toEqual([true, false]);
  });

  it("is saved as a body with no classifier, and is still known for what it is without its record", async () => {
    expect(JSON.parse(readFileSync(join(run.model, "config.json"), "utf8")).architectures).toEqual(["RobertaModel"]);
    const keys = [...(await readCheckpoint(join(run.model, "model.safetensors"))).keys()];
    expect(keys.filter((key) => !/^(embeddings|encoder)\./.test(key))).toEqual([
      "line_scorer.weight",
      "line_scorer.bias",
    ]);
    rmSync(join(run.model, "vulnassay.json"));
    expect((await predicted(run.model, ["x;"])).lines).toEqual([[1]]);
  });

  it.each([
    ["lines", [[1]]],
    ["pointwise", undefined],
  ])("can be the base of adapters for the objective %s", async (objective, lines) => {
    const warnings = [];
    const onProgress = ({ type, message }) => type === "warning" && warnings.push(message);
    const sizes = { data: FEW_PAIRS, lora: 2, epochs: 1, maxLength: 8 };
    const { model } = await trainDetector({
      ...RECIPE,
      ...sizes,
      objective,
      model: run.model,
      out: scratch(),
      onProgress,
    });
    expect((await predicted(model, ["x;"])).lines).toEqual(lines);
    const { task_type } = JSON.parse(readFileSync(join(model, "adapter_config.json"), "utf8"));
    expect(task_type).toBe(lines ? "FEATURE_EXTRACTION" : "SEQ_CLS");
    // Eight tokens never reach the planted line.
    expect(warnings.join().includes("In 6 of the 6 training pairs no changed line is read")).toBe(Boolean(lines));
  });

  it("needs pairs, and batches that keep them whole", async () => {
    await expect(planStudy({ ...RECIPE, paired: false })).rejects.toThrow("--objective lines trains on pairs");
    await expect(planStudy({ ...RECIPE, batchSize: 7 })).rejects.toThrow("cannot be odd");
  });
});
