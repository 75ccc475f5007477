import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import * as vulnassay from "../../src/index.js";
import { cacheFolder } from "../../src/support/files.js";
import { publicCommand, publicName, withoutPaths } from "../../src/support/paths.js";
import { chatServer } from "../harness/chat-server.js";
import { fixture, scratch } from "../harness/files.js";
import { toyData } from "../harness/toy-data.js";
import { fn, GUARD, history, source } from "../mine/history.js";

const outer = scratch();
const home = join(outer, "home", "alice");
const at = (...parts) => join(home, ...parts);

function saved(name, text) {
  mkdirSync(at(name, ".."), { recursive: true });
  writeFileSync(at(name), text);
  return at(name);
}

beforeAll(() => {
  vi.stubEnv("VULNASSAY_CACHE", cacheFolder());
  vi.stubEnv("HOME", home);
});
afterAll(() => vi.unstubAllEnvs());

describe("withoutPaths", () => {
  it.each([
    ["/opt/models/bert", ".../bert"],
    ["/data", ".../data"],
    ["/home/bob", "~"],
    ["/scratch/alice/", "~"],
    ["../../home/bob/data", ".../data"],
    ["/mnt/c/Users/Bob Jones/data", ".../data"],
    ["run:/usr/bin/python /home/bob/detect.py --rules=/etc/my/rules", "run:.../python .../detect.py --rules=.../rules"],
    ["llm:/scratch/alice/qwen", "llm:.../qwen"],
    ["ours=/a/one.txt,/a/two.txt", "ours=.../one.txt,.../two.txt"],
    ["at fit (file:///home/bob/app/run.js:12:3)", "at fit (.../run.js:12:3)"],
    ['File "/home/bob/x.py", line 3', 'File ".../x.py", line 3'],
  ])("cuts %s", (text, cut) => expect(withoutPaths(text)).toBe(cut));

  it.each([
    "data/test.jsonl",
    "../data",
    "alice/codebert",
    "http://127.0.0.1:8080/v1",
    "a URL that ends in /v1",
    "a / b /* c */ // d",
    "</b></i>",
  ])("leaves %s alone", (text) => expect(withoutPaths(text)).toBe(text));

  it("keeps the folders that tell two names apart, but not a user's", () => {
    const names = ["/x/run1/model", "/x/run2/model", "/x/run2/other", "/home/bob/m", "/home/eve/m"];
    const expected = [".../run1/model", ".../run2/model", ".../other", ".../m#1", ".../m#2"];
    expect(names.map((name) => publicName(name, names))).toEqual(expected);
  });

  it("never gives two names one, and leaves a name that it gave", () => {
    const parts = fc.array(fc.constantFrom("a", "b", "home", "alice", "a b"), { minLength: 1, maxLength: 4 });
    const path = fc.tuple(fc.constantFrom("/", "", "../"), parts).map(([start, names]) => start + names.join("/"));
    const property = fc.property(fc.uniqueArray(path, { maxLength: 6 }), (names) => {
      const given = names.map((name) => publicName(name, names));
      expect(new Set(given).size).toBe(names.length);
      expect(given.map((name) => publicName(name, given))).toEqual(given);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("cuts each path of a command, and not the user's note", () => {
    expect(publicCommand(["--model", "/a/x/m,/a/y/m", "n=/a/p.txt", "--note", "From /pub/data"])).toEqual([
      ...["--model", ".../x/m,.../y/m", "n=.../p.txt", "--note", "From /pub/data"],
    ]);
  });
});

/** Each file under a folder that names the user, the folder above their home, or this machine. */
function filesThatTell(folder) {
  const secrets = ["alice", outer, fixture("..", ".."), ` ${hostname()} `, `"${hostname()}"`];
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  expect(names.length).toBeGreaterThan(0);
  return names.filter((name) => {
    const text = readFileSync(join(folder, name), "latin1");
    const embedded = [...text.matchAll(/;base64,([^"]*)/g)].map(([, data]) => atob(data));
    return secrets.some((secret) => [name, text, ...embedded].some((part) => part.includes(secret)));
  });
}

describe("what the commands write under a home folder", () => {
  const data = at("toy");
  const test = join(data, "test.jsonl");
  const out = (name) => at("out", name);
  const json = (name, result) => saved(`out/${name}.json`, JSON.stringify(result));
  const command = ["vulnassay", "any", "--data", test];

  it("holds no absolute path, user name or host name", async () => {
    cpSync(
      toyData((rows) => rows.slice(0, 40)),
      data,
      { recursive: true },
    );
    const models = ["one", "two"].map((name) => {
      cpSync(fixture("architectures", "bert"), at(name, "bert"), {
        recursive: true,
        filter: (path) => !path.includes("adapter"),
      });
      saved(`${name}/bert/vocab.txt`, `[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ngets\n${name}\n`);
      saved(`${name}/bert/tokenizer_config.json`, JSON.stringify({ tokenizer_class: "BertTokenizer" }));
      return at(name, "bert");
    });
    const answer = `for await (const line of (await import("node:readline")).createInterface({ input: process.stdin }))
      console.log(JSON.stringify({ id: JSON.parse(line).id, score: line.length / 1000 }));`;
    const [program, broken] = Object.entries({ "detect.mjs": answer, "broken.mjs": "throw new Error('no');" }).map(
      ([name, code]) => `run:${process.execPath} ${saved(name, code)}`,
    );
    const server = await chatServer();
    const options = {
      ...{ data, out: out("study"), epochs: 1, maxLength: 32, seed: 1, strategy: "baseline", keepModels: "all" },
      model: [...models, program, broken, `llm:${at("qwen")}`],
      endpoint: server.endpoint,
      prompt: saved("prompt.txt", "Is it vulnerable? YES or NO.\n{code}\n"),
    };
    const study = await vulnassay.runStudy(options).finally(() => server.close());
    expect(study.best.map(({ model }) => model)).toEqual([
      ...[".../one/bert", ".../two/bert", "run:.../node .../detect.mjs", "llm:.../qwen"],
    ]);
    expect(study.failed).toHaveLength(1);

    const predictions = ["a", "b"].map((name) => saved(`${name}/p.txt`, `${name === "a" ? 1 : 0}\n0\n`.repeat(20)));
    await vulnassay.predict({ model: program, data: test, out: out("predicted.jsonl") });
    const detectors = predictions.map((path) => ({ name: path, predictions: path }));
    await vulnassay.writeEvaluation(
      out("evaluated"),
      await vulnassay.evaluate({ data: test, detectors, resamples: 200 }),
      { command },
    );
    const [a, b] = predictions;
    json("compare", await vulnassay.compare({ data: test, a, b, resamples: 200 }));
    const probed = await vulnassay.probe({ model: program, data: test, rewrites: ["reformat"], threshold: 0.1 });
    json("probe", probed);
    await vulnassay.writeProbePage(out("probe.html"), probed, { command });
    saved("code/a.c", source(fn("alpha")));
    const scanned = await vulnassay.scan({ path: at("code"), model: study.models.at(-1).folder, threshold: 0 });
    for (const name of ["scan.sarif", "scan.json", "scan.txt"]) await vulnassay.writeScan(out(name), scanned);

    const dataset = await vulnassay.loadDataset(data);
    const audit = await vulnassay.auditDataset(dataset, {
      ...(await vulnassay.loadTokenizers(models)),
      maxLengths: [32],
      against: dataset,
    });
    json("audit", audit);
    await vulnassay.writeAuditPage(out("audit.html"), audit, { command });
    await vulnassay.cleanDataset(dataset, { out: out("cleaned") });
    await vulnassay.splitDataset(dataset, { by: "commit", out: out("split") });
    await vulnassay.exportFunctions({ data: test, out: out("exported") });
    const { repository, ids } = history({
      start: { files: { "a.c": source(fn("alpha")) } },
      fix: { files: { "a.c": source(fn("alpha", GUARD)) } },
    });
    cpSync(repository, at("repository"), { recursive: true });
    await vulnassay.mineRepository({
      repository: at("repository"),
      fixes: [saved("fixes.txt", ids.fix)],
      out: out("mined"),
    });

    expect(filesThatTell(at("out"))).toEqual([]);
  });

  it("draws a clean report from a record that names absolute paths", async () => {
    const folder = at("old");
    cpSync(fixture("dbeb9d1", "study"), folder, { recursive: true });
    const records = readdirSync(folder, { recursive: true }).filter((name) =>
      /(study|run|audit|pairs)\.json$/.test(name),
    );
    for (const name of records) {
      const text = readFileSync(join(folder, name), "utf8");
      writeFileSync(join(folder, name), text.replaceAll('"tiny"', JSON.stringify(at("bert"))));
    }
    const { best } = await vulnassay.reportStudy(folder);
    expect(best[0].model).toBe(".../bert");
    expect(filesThatTell(folder).filter((name) => !records.includes(name) && !name.endsWith("log.txt"))).toEqual([]);
  });
});
