import type { Command } from "commander";
import { requeueTask, runSummary, runTask } from "../study/slurm/run-job.js";
import { printResult } from "./print.js";
import { showProgress } from "./progress.js";
import { studyText, throwIfFailed } from "./study-output.js";

/** What the jobs of `study --runner slurm` call. It is not for users, and help leaves it out. */
export function addSlurmJobCommand(program: Command): void {
  const job = program.command("slurm-job", { hidden: true });
  job.command("task <submission>").action(async (submission: string) => {
    throwIfFailed(await runTask(submission, showProgress));
  });
  job.command("requeue <submission> <began>").action((submission: string, epochSeconds: string) => {
    return requeueTask(submission, new Date(1000 * Number(epochSeconds)));
  });
  job.command("summary <submission>").action(async (submission: string) => {
    printResult(await runSummary(submission, showProgress), false, studyText);
  });
}
