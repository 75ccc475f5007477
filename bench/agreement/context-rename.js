// Renames the locals of every function in a C project, without and with context, and builds it each time.
// usage: npm run bench -- agreement/context-rename REPOSITORY REVISION 'SHELL COMMAND' [DEPTH]
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addContext, readRows, writeRewrites } from "../../dist/index.js";
import { findFunctions } from "../../dist/languages/c/find-functions.js";
import { scratch, target } from "../harness.js";

const [repos, revision, command, depth] = process.argv.slice(2);
if (!command) throw new Error("Usage: npm run bench -- agreement/context-rename REPOSITORY REVISION 'COMMAND' [DEPTH]");

const git = (...words) => execFileSync("git", ["-C", repos, ...words], { maxBuffer: 1 << 30 });
const commit = String(git("rev-parse", `${revision}^{commit}`)).trim();
const records = [];
for (const file of String(git("ls-tree", "-r", "--name-only", commit)).match(/.+\.c$/gm)) {
  const { functions } = await findFunctions(String(git("show", `${commit}:${file}`)));
  records.push(...functions.map(({ text }) => ({ func: text, target: 0, project: "project", commit, file })));
}
const [alone, beside] = ["alone", "beside"].map((name) => join(scratch, `${name}.jsonl`));
writeFileSync(alone, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
await addContext({ data: alone, repos, out: beside, depth: depth && Number(depth) });

for (const data of [alone, beside]) {
  const [out, tree] = [`${data}-rewrites`, `${data}-tree`];
  const { rewrites } = await writeRewrites({ data, out, rewrites: ["rename-locals"] });
  const { rows } = await readRows(join(out, "rename-locals.jsonl"));
  mkdirSync(tree);
  execFileSync("tar", ["-x", "-C", tree], { input: git("archive", commit) });
  for (const [row, { func, file }] of records.entries()) {
    const path = join(tree, file);
    writeFileSync(
      path,
      readFileSync(path, "utf8").replace(func, () => rows[row].func),
    );
  }
  const { status, stdout } = spawnSync(`(${command}) 2>&1`, {
    cwd: tree,
    shell: true,
    encoding: "utf8",
    maxBuffer: 1 << 30,
  });
  const errors = stdout.match(/.*\berror: .*/g) ?? [];
  const figure = `${rewrites[0].rewritten} of ${records.length} functions renamed, ${errors.length} errors, exit ${status}`;
  if (data === alone) console.log(`without context: ${figure}`);
  else target(`with context: ${[figure, ...errors.slice(0, 20)].join("\n")}`, "exit 0", status === 0);
}
