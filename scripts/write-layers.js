// Writes biome.layers.json, the lint rules that keep a folder of src/ from importing those above or beside it.
// With --check it writes nothing, and fails if that file is out of date.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

/** From the top down. A folder imports only from the rows below its own. */
const LAYERS = [
  ["cli", "serve"],
  ["index.ts"],
  ["reported", "power"],
  ["study", "evaluate", "scan", "probe", "review"],
  ["report"],
  ["detectors", "judge", "datasets"],
  ["train", "audit", "context"],
  ["fixes"],
  ["model"],
  ["languages", "tokenizer", "settings"],
  ["records"],
  ["data", "metrics", "torch", "git"],
  ["hub"],
  ["support"],
];

const SOURCE = new URL("../src/", import.meta.url);
const RULES = new URL("../biome.layers.json", import.meta.url);
const MESSAGE = "A folder imports only from the layers below it: see scripts/write-layers.js.";

/** The pattern of the paths by which `importer` would import `imported`. */
function importPattern(importer, imported) {
  if (importer === "index.ts") return `./${imported}/**`;
  return imported === "index.ts" ? "**/../index.js" : `**/../${imported}/**`;
}

function overrideFor(name, depth) {
  const forbidden = LAYERS.slice(0, depth + 1)
    .flat()
    .filter((other) => other !== name);
  const patterns = [{ group: forbidden.map((other) => importPattern(name, other)), message: MESSAGE }];
  return {
    includes: [name === "index.ts" ? "src/index.ts" : `src/${name}/**`],
    linter: { rules: { style: { noRestrictedImports: { level: "error", options: { patterns } } } } },
  };
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const unlisted = readdirSync(SOURCE).filter((name) => !name.startsWith(".") && !LAYERS.flat().includes(name));
if (unlisted.length > 0) fail(`Add ${unlisted.join(", ")} to LAYERS in scripts/write-layers.js, and run that script.`);

const overrides = LAYERS.flatMap((layer, depth) => layer.map((name) => JSON.stringify(overrideFor(name, depth))));
const text = `{"overrides":[\n${overrides.join(",\n")}\n]}\n`;
if (!process.argv.includes("--check")) writeFileSync(RULES, text);
else if (readFileSync(RULES, "utf8") !== text)
  fail("biome.layers.json is out of date. Run: node scripts/write-layers.js");
