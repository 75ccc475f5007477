// Times whole processes, through GNU time.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { hardware, median, scratch, target, timed } from "../../harness.js";
import { flags, Missing, names, ours, released } from "./inputs.js";
import { GROWTH_ROWS, TARGET_ROWS } from "./rows.js";

const MOST_ROUNDS = 15;
const ENOUGH_SECONDS = 5;
const MOST_GROWTH_AT_TEN = 12;

const newCache = () => mkdtempSync(join(scratch, "cache-"));

/** Runs a command in an empty folder, and by default with an empty cache. */
async function measure(command, cache = newCache()) {
  const [cwd, usage] = [mkdtempSync(join(scratch, "run-")), join(scratch, "usage")];
  const options = { cwd, env: { ...process.env, VULNASSAY_CACHE: cache }, maxBuffer: 1 << 30 };
  const { seconds } = await timed(() => promisify(execFile)("time", ["-f%U %S %M", "-o", usage, ...command], options));
  rmSync(cwd, { recursive: true });
  const [user, system, kilobytes] = readFileSync(usage, "utf8").split(" ").map(Number);
  return { seconds, cpu: user + system, megabytes: kilobytes / 1024, cache };
}

/** Each command's medians. They take turns, for as many rounds as are quick. */
async function takeTurns(commands, caches = []) {
  const rounds = [];
  while (rounds.length < MOST_ROUNDS && rounds.flat().reduce((sum, run) => sum + run.seconds, 0) < ENOUGH_SECONDS) {
    const round = [];
    for (const [side, command] of commands.entries()) round.push(await measure(command, caches[side]));
    rounds.push(round);
  }
  return rounds[0].map(({ cache }, side) => {
    const of = (figure) => median(rounds.map((round) => round[side][figure]));
    return { seconds: of("seconds"), cpu: of("cpu"), megabytes: of("megabytes"), cache };
  });
}

const show = (side, { seconds, cpu, megabytes }) =>
  console.log(
    `        ${side.padEnd(22)}${seconds.toFixed(3)} s, ${cpu.toFixed(2)} s of CPU, ${megabytes.toFixed(0)} MB`,
  );

function compare(own, name, other, atMost) {
  const ratio = own.seconds / other.seconds;
  const figure = ratio < 1 ? `${(1 / ratio).toFixed(2)}× as fast as` : `${ratio.toFixed(2)}× the time of`;
  const goal = atMost < 1 ? `${1 / atMost}× as fast` : `at most ${atMost}×`;
  if (atMost) target(`${figure} ${name}`, goal, ratio <= atMost);
  else console.log(`        ${figure} ${name}`);
}

async function timeTarget({ run, faster, peer, isStored, secondsAgain, megabytes = Infinity }) {
  const commands = [await run(ours), await run(released())];
  const caches = [];
  if (isStored) for (const command of commands) caches.push((await measure(command)).cache);
  const [own, before, other] = await takeTurns(peer ? [...commands, await peer.run()] : commands, caches);
  show("this build", own);
  show("the release", before);
  if (peer) show(peer.name, other);
  compare(own, "the release", before, faster && 1 / faster);
  if (peer) compare(own, peer.name, other, peer.atMost);
  const most = Math.min(before.megabytes, megabytes);
  target(`${own.megabytes.toFixed(0)} MB`, `at most ${most.toFixed(0)} MB`, own.megabytes <= most);
  if (!secondsAgain) return;
  const [again] = await takeTurns([commands[0]], [own.cache]);
  show("again, with its cache", again);
  target(`${again.seconds.toFixed(1)} s the second time`, `under ${secondsAgain} s`, again.seconds < secondsAgain);
}

async function timeGrowth(commandAt) {
  const scale = Number(flags.scale);
  const sizes = [...new Set([0.1, 1, scale])];
  const commands = [];
  for (const size of sizes) commands.push(await commandAt(size * flags.fraction));
  const results = await takeTurns(commands);
  for (const [place, size] of sizes.entries()) show(`${size}× the usual size`, results[place]);
  const [growth, most] = [results.at(-1).seconds / results[1].seconds, (scale * MOST_GROWTH_AT_TEN) / 10];
  if (scale > 1) target(`${growth.toFixed(1)}× the time`, `at most ${most}×`, growth <= most);
}

const [rows, time] = flags.scale ? [GROWTH_ROWS, timeGrowth] : [TARGET_ROWS, timeTarget];
if (!names.every((name) => name in rows)) throw new Error(`The rows are: ${Object.keys(rows).join(" ")}`);
console.log(hardware());
for (const name of names.length > 0 ? names : Object.keys(rows)) {
  console.log(`\n${name}`);
  await time(rows[name]).catch((error) => {
    if (error instanceof Missing) console.log(`skipped, for lack of ${error.message}`);
    else target(error.message, "no failure", false);
  });
}
// A stand-in server would keep the process alive.
process.exit();
