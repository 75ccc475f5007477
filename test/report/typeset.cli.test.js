import { execFile, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, it } from "vitest";
import { loadDataset } from "../../src/data/load-dataset.js";
import { evaluate, formatTable, probe, reportStudy, writeEvaluation, writeProbePage } from "../../src/index.js";
import { METRICS, metricNames } from "../../src/metrics/metric-table.js";
import { cli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { savePaperStudy } from "../harness/paper-study.js";
import { HOSTILE, writeHostileData } from "./hostile.js";

const has = (program) => !spawnSync(program, ["-v"]).error;
const run = async (program, ...words) => (await promisify(execFile)(program, words, { cwd: folder })).stdout;
const folder = scratch();
const read = (...path) => readFileSync(join(folder, ...path), "utf8");
const data = writeHostileData(join(folder, "data"));

// Enough benign rows for VD-S to be among the default columns.
const rows = Array.from({ length: 2400 }, (_, row) => ({ label: Number(row % 8 === 0) }));
const scoresOf = (seed) =>
  Float64Array.from(rows, ({ label }, row) => 0.6 * (((row + 1) * seed * 0.618) % 1) + 0.01 * seed * label);
const NAMES = [
  "Devign",
  "LineVul",
  "GraphCodeBERT",
  "microsoft/unixcoder-base-nine",
  `漢字 ${"W".repeat(30)}`,
  HOSTILE,
];
let judged;
let study;

beforeAll(async () => {
  const detectors = NAMES.map((name, place) => ({
    name,
    predictions: [1, 2, 3].map((seed) => ({ kind: "probability", scores: scoresOf(3 * place + seed), flags: null })),
  }));
  judged = await evaluate({ data: rows, detectors, resamples: 100 });
  await writeEvaluation(join(folder, "judged"), judged);
  // Its table of runs is longer than a page.
  const grid = {
    model: [HOSTILE, "codebert"],
    strategy: ["baseline", "focal"],
    maxLength: [16],
    lr: [1, 2, 3, 4, 5],
    seed: [4, 5, 6],
  };
  const change = (run, index) => (index === 1 ? { ...run, logits: null, cause: HOSTILE } : run);
  const record = { tableColumns: ["mcc", "vdScore"] };
  study = await reportStudy(
    await savePaperStudy(join(folder, "study"), await loadDataset(data), { grid, change, record }),
  );
  const predict = ({ rows }) => rows.map(({ func }) => 1 / func.length);
  const probed = await probe({
    model: { name: HOSTILE, predict },
    data: join(data, "test_paired.jsonl"),
    resamples: 100,
  });
  await writeProbePage(join(folder, "probe.html"), probed);
});

describe("the files for a paper", () => {
  it.each([
    ["latex", "tex"],
    ["markdown", "md"],
    ["csv", "csv"],
  ])("hold the table that formatTable gives as %s", (format, extension) => {
    expect(read("judged", "tables", `paper.${extension}`)).toBe(formatTable(judged, { format, name: "judged" }));
    expect(read("study", "tables", `paper.${extension}`)).toBe(
      formatTable(JSON.parse(JSON.stringify(study)), { format, name: "study" }),
    );
  });

  it("have every metric in results.csv, and the definitions in the methods text", () => {
    const [first] = parse(read("judged", "tables", "results.csv").toLowerCase(), { columns: true });
    for (const name of metricNames())
      expect([name, first[METRICS[name].label.toLowerCase()]]).toEqual([
        name,
        `${judged.detectors[0].metrics[name] ?? ""}`,
      ]);
    expect(read("judged", "tables", "methods.md")).toMatch(/Precision is the share.*VD-S \(vulnerability/);
    expect(read("judged", "tables", "paper.md")).not.toContain("is the share");
  });

  it("have the columns that a study stored, unless its report asks for others", async () => {
    const header = () => read("study", "tables", "paper.md").split("\n")[0];
    expect(header()).toBe("| Detector | MCC | VD-S↓ |");
    await cli(["report", join(folder, "study"), "--columns", "f1,precision"]);
    expect(header()).toBe("| Detector | F1 | Precision |");
  });

  it("name the run of each curve, with its own area and the table's mean", () => {
    const [{ runs, metrics }] = judged.detectors;
    const [own, mean] = [runs[0].metrics, metrics].map(({ rocAuc }) => rocAuc.toFixed(3));
    expect(read("judged", "figures", "roc.svg")).toContain(`Devign, run 1 of 3: AUC ${own} (mean ${mean})`);
    const drawn = study.curves.find(({ name }) => name === "codebert focal");
    const { settings, test } = study.runs.find(({ run }) => run === drawn.run);
    expect(read("study", "figures", "roc-codebert.svg")).toContain(
      `seed ${settings.seed}: AUC ${test.rocAuc.toFixed(3)}`,
    );
  });

  it("have the same figures, byte for byte, when they are written again", async () => {
    await writeEvaluation(join(folder, "again"), judged);
    const [first, second] = ["judged", "again"].map((name) => readFileSync(join(folder, name, "figures", "roc.pdf")));
    expect(first.equals(second)).toBe(true);
  });

  it.skipIf(!has("pdffonts"))(
    "have figures of a column's width, with embedded fonts and no glyph missing",
    async () => {
      for (const path of ["judged/figures/roc.pdf", "study/figures/mcc.pdf"]) {
        const fonts = (await run("pdffonts", path)).trim().split("\n").slice(2);
        expect(fonts.length).toBeGreaterThan(0);
        for (const font of fonts) expect(font).toMatch(/Arimo\S+ +CID TrueType +\S+ +yes/);
        expect(await run("pdfinfo", path)).toMatch(/Pages: +1\n.*Page size: +237\.6 x/s);
      }
      expect(await run("pdftotext", "judged/figures/roc.pdf", "-")).toMatch(/\[1\] W.*\[1\] is U\+6F22 U\+5B57\./s);
    },
  );
});

const CLASSES = ["[sigconf]{acmart}", "[conference]{IEEEtran}", "[twocolumn]{article}"];

describe.skipIf(!has("pdflatex")).each(CLASSES)("\\documentclass%s", (type) => {
  it("sets every LaTeX file with the packages that it names, and the table to quote unshrunk in one column", async () => {
    const linked = (page) =>
      [...read(page).matchAll(/x-tex;[^,]*,([^"]*)/g)].map(([, text]) => `${Buffer.from(text, "base64")}`);
    const quoted = [formatTable(judged), formatTable(judged, { columns: ["f1", "mcc", "rocAuc"] }), formatTable(study)];
    const noisy = structuredClone(judged);
    for (const name of metricNames()) noisy.detectors[0].sd[name] = 0.5;
    quoted.push(formatTable(noisy));
    const others = [
      formatTable(judged, { columns: metricNames().slice(0, 12) }),
      formatTable(judged, { columns: metricNames() }),
      ...["judged/report.html", "study/report.html", "probe.html"].flatMap(linked),
    ];
    for (const text of quoted)
      expect(text).toMatch(/^% Needs \\usepackage\{booktabs\}\.\n\\begin\{table\}\n(?!.*box)/s);
    for (const text of others) expect(text).toMatch(/^% Needs (no package|\\usepackage\{booktabs(,graphicx)?\})\.\n/);
    expect(others.join("")).toMatch(/tab:study:runs\}, continued/);

    const name = type.replace(/\W/g, "");
    const figures = readdirSync(join(folder, "judged", "figures")).filter((file) => file.endsWith(".pdf"));
    const document = [
      `\\documentclass${type}\\usepackage{booktabs,graphicx}\\title{T}\\begin{document}\\maketitle`,
      "\\typeout{QUOTED}",
      ...quoted,
      ...figures.map((file) => `\\par\\noindent\\includegraphics{judged/figures/${file}}`),
      "\\par\\typeout{OTHERS}",
      ...others.map((text, place) => `${text}${place % 8 === 0 ? "\\clearpage" : ""}`),
      "\\end{document}",
    ];
    writeFileSync(join(folder, `${name}.tex`), document.join("\n"));
    await run("pdflatex", "-interaction=batchmode", "-draftmode", `${name}.tex`).catch(() => {});
    const log = read(`${name}.log`);
    expect(log.match(/^! .*|Float too large.*/gm)).toBeNull();
    // In the narrowest class a long name may reach into the gap beside it, but the table keeps within the column.
    const overfull = type.includes("article") ? /Overfull \\hbox.*alignment.*/g : /Overfull \\hbox.*\n.*/g;
    expect(log.match(/QUOTED.*OTHERS/s)[0].match(overfull)).toBeNull();
  });
});

it.skipIf(!has("pdflatex"))(
  "labels each report's table by its folder, and the first also by its bare name",
  async () => {
    await writeEvaluation(join(folder, "second one"), judged);
    const inputs = ["judged", "second one"].map((name) => `\\input{"${name}/tables/paper.tex"}`).join("");
    writeFileSync(
      join(folder, "two.tex"),
      `\\documentclass{article}\\usepackage{booktabs}\\begin{document}${inputs}\\end{document}`,
    );
    await run("pdflatex", "-interaction=batchmode", "-draftmode", "two.tex");
    const labels = Array.from(read("two.aux").matchAll(/newlabel\{(.*?)\}\{\{(\d)/g), ([, label, number]) => [
      label,
      number,
    ]);
    expect(labels).toEqual([
      ["tab:judged:paper", "1"],
      ["tab:paper", "1"],
      ["tab:second-one:paper", "2"],
    ]);
  },
);

it.skipIf(!has("pdflatex"))("leaves the bare label to an earlier table that has no other", async () => {
  const tables = formatTable(judged) + formatTable(judged, { name: "b" });
  writeFileSync(
    join(folder, "mixed.tex"),
    `\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n${tables}\\end{document}`,
  );
  await run("pdflatex", "-interaction=batchmode", "-draftmode", "mixed.tex");
  expect(read("mixed.aux").match(/(?<=newlabel\{).*?\}\{\{\d/g)).toEqual(["tab:paper}{{1", "tab:b:paper}{{2"]);
});
