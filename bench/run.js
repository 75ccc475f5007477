// npm run bench -- [ROW…]                 the main jobs, each beside the released build or a peer
// npm run bench -- --scale 10 [ROW…]      how the time of each command and library call grows with its input
// npm run bench -- FOLDER/SCRIPT [ARG…]   a script of speed/, agreement/ or simulation/
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const [first = "", ...rest] = process.argv.slice(2);
if (/^(speed|agreement|simulation)\//.test(first)) {
  const script = fileURLToPath(new URL(`${first}.js`, import.meta.url));
  process.exitCode = spawnSync(process.execPath, [script, ...rest], { stdio: "inherit" }).status ?? 1;
} else {
  await import("./speed/commands/time-rows.js");
}
