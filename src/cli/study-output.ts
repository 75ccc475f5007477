import { studyFiles } from "../records/study-record.js";
import { counted, formatMetric } from "../report/format-metric.js";
import { lines, paragraphs } from "../report/paragraphs.js";
import { planText } from "../report/plan-text.js";
import { shellCommand } from "../report/shell-command.js";
import { summaryText } from "../report/summary-text.js";
import type { BestModel } from "../study/keep-models.js";
import type { FailedRun } from "../study/local-runner.js";
import type { StudyResult } from "../study/run-study.js";
import type { Submission, SubmissionPlan } from "../study/slurm/submit-study.js";
import { RunError } from "../support/errors.js";

export function studyText(result: StudyResult): string {
  const { folder, models } = result;
  return paragraphs(
    summaryText(result),
    lines(...models.map((best) => modelText(folder, best))),
    `Saved in ${folder}\nOpen ${studyFiles(folder).page}`,
  );
}

function modelText(study: string, { model, run, validMcc, folder }: BestModel): string {
  const best = `The best ${model} model (validation MCC ${formatMetric(validMcc)})`;
  if (folder) return `${best} is in ${folder}`;
  return (
    `${best} was not kept: its run finished earlier without saving weights. To train it again and keep them, ` +
    `delete ${studyFiles(study).run(run)} and repeat this command.`
  );
}

export function throwIfFailed(failed: readonly FailedRun[]): void {
  if (failed.length === 0) return;
  const [{ run, cause }] = failed;
  throw new RunError(`${failed.length} of the runs failed; the same command retries them. The first, ${run}: ${cause}`);
}

export function submissionText({ folder, runs, array, summaryJob, logs, device, precision }: Submission): string {
  return lines(
    runs.finished > 0 && `Finished already: ${counted(runs.finished, "run")}.`,
    runs.queued > 0 && `In the queue already: ${counted(runs.queued, "run")}.`,
    array
      ? `Submitted ${counted(runs.submitted, "run")} as job ${array.id}, an array of ${counted(array.tasks, "task")}, ` +
          `on ${device.join(", ")} in ${precision}.`
      : "No run had to be submitted.",
    array && device[0] === "cpu" && "The tasks have no GPU; --slurm-gpus 1 gives each one.",
    `Job ${summaryJob} then writes the summary and the report in ${folder}`,
    logs && `The jobs' logs will be in ${logs}`,
    `Follow them with: ${shellCommand(["vulnassay", "status", folder])}`,
  );
}

export function submissionPlanText(plan: SubmissionPlan): string {
  const { array, summary } = plan.sbatch;
  return paragraphs(
    planText(plan),
    "Into an empty folder, it would submit:",
    shellCommand(array),
    shellCommand(summary),
  );
}
