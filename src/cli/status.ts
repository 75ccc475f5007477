import type { Command, OptionValues } from "commander";
import { counted, formatDuration, formatShare } from "../report/format.js";
import { bullets, lines, paragraphs, textTable } from "../report/render/text.js";
import { RUN_STATES, type RunStatus, type StudyStatus, studyStatus } from "../study/study-status.js";
import { groupBy } from "../support/group-by.js";
import { printResult } from "./print.js";

export function addStatusCommand(program: Command): void {
  program
    .command("status")
    .description("show which runs of a study are done, running or failed, and the time left")
    .argument("<folder>", "the study's folder")
    .option("--json", "print one JSON document, with every run")
    .action(async (folder: string, flags: OptionValues) => {
      printResult(await studyStatus(folder), flags.json, statusText);
    });
}

const MODELS_SHOWN = 10;

function statusText(status: StudyStatus): string {
  const { folder, total, runs, notes } = status;
  const counts = RUN_STATES.filter((state) => state === "done" || status[state] > 0);
  const inState = (wanted: RunStatus["state"]) => runs.filter(({ state }) => state === wanted);
  const models = runs.flatMap(({ model }) => model ?? []);
  return paragraphs(
    lines(
      `${folder}: ${counted(total, "run")} with the baselines: ${counts.map((state) => `${status[state]} ${state}`).join(", ")}.`,
      outlook(status),
    ),
    status.running > 0 &&
      textTable(["running", "host", "trained", "time", "left"], inState("running").map(runningRow), 2),
    ...[...groupBy(inState("failed"), ({ cause }) => cause).values()].map(failureText),
    models.length > 0 &&
      lines(
        "Saved models:",
        ...models.slice(0, MODELS_SHOWN).map((model) => `  ${model}`),
        models.length > MODELS_SHOWN && `  and ${models.length - MODELS_SHOWN} more, which --json lists`,
      ),
    bullets(notes),
  );
}

function outlook({ total, done, running, queued, secondsLeft }: StudyStatus): string {
  if (done === total) return "Every run is finished.";
  const time = secondsLeft
    ? `About ${formatDuration(secondsLeft)} left, at ${counted(Math.max(1, running), "run")} at a time.`
    : "The time left is not known yet.";
  return running + queued > 0 ? time : `${time} Nothing is running: the study's own command resumes it.`;
}

function runningRow({ run, host, share, seconds, secondsLeft }: RunStatus): string[] {
  return [run, host ?? "", formatShare(share), formatDuration(seconds), secondsLeft ? formatDuration(secondsLeft) : ""];
}

function failureText([{ run, cause, log }, ...alike]: readonly RunStatus[]): string {
  return lines(
    `Failed: ${run}${alike.length > 0 ? `, and ${alike.length} more for the same cause` : ""}`,
    `  ${cause?.replaceAll("\n", "\n  ")}`,
    log && `  Its log is ${log}`,
  );
}
