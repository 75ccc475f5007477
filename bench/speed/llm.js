// Usage: npm run bench -- speed/llm
// How near `predict` comes to the rate that a server allows: 32 requests at once, each answered after 200 ms.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chatServer, knowsGets } from "../../test/harness/chat-server.js";
import { cli } from "../../test/harness/cli.js";
import { hardware, scratch, target, timed } from "../harness.js";

const [ROWS, AT_ONCE, LATENCY_MS] = [6400, 32, 200];

const server = await chatServer((body) => sleep(LATENCY_MS).then(() => knowsGets(body)));
const data = join(scratch, "rows.jsonl");
const lineOf = (_, row) => JSON.stringify({ func: `void f${row}(char *s) {\n${"  puts(s);\n".repeat(200)}}` });
writeFileSync(data, Array.from({ length: ROWS }, lineOf).join("\n"));
const flags = ["--model", "llm:m", "--endpoint", server.endpoint, "--concurrency", AT_ONCE, "--data", data];
const command = ["predict", ...flags, "--out", join(scratch, "p.txt")];

console.log(hardware());
const { result, seconds } = await timed(() => cli(command, { env: { VULNASSAY_CACHE: scratch } }));
if (result.code !== 0) throw new Error(result.stderr);
const share = ROWS / seconds / ((1000 * AT_ONCE) / LATENCY_MS);
target(
  `${(ROWS / seconds).toFixed(1)} answers a second, start-up included: ${(100 * share).toFixed(1)}% of the possible rate`,
  "90%",
  share >= 0.9,
);
server.close();
