import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { runFiles } from "../../records/run-record.js";
import { formatVersion } from "../../records/stored-json.js";
import { studyFiles } from "../../records/study-record.js";
import { readJson } from "../../support/files.js";
import { arrayName, summaryName } from "./job-commands.js";
import { queuedJobs } from "./slurm-client.js";

/** All that a submission's jobs need, so that a later edit of the study's file changes nothing for them. */
const jobSpecSchema = z.object({
  formatVersion,
  /** The working folder, which the settings' paths start from. */
  cwd: z.string(),
  /** Names the prepared engine and caches, and forbids downloads. */
  env: z.record(z.string(), z.string()),
  settings: z.record(z.string(), z.unknown()),
  columns: z.record(z.string(), z.string()),
  revisions: z.record(z.string(), z.string()),
  /** The runs of each of the array's tasks. */
  tasks: z.array(z.array(z.string())),
});
export type JobSpec = z.infer<typeof jobSpecSchema>;

export const specIn = (submission: string) => join(submission, "submission.json");

export function readJobSpec(submission: string): Promise<JobSpec> {
  return readJson(specIn(submission), jobSpecSchema);
}

/** What Slurm still has to do for a study. */
export interface Outstanding {
  /** The ids of the arrays that have not ended. */
  arrays: string[];
  /** The runs that their tasks are doing or will come to. */
  runs: Set<string>;
  /** The id of a summary job that has yet to start. */
  summary: string | null;
}

/** Asks Slurm about the submissions in a study's folder. Their jobs are known by name, which no kill can leave unrecorded. */
export async function outstandingWork(folder: string): Promise<Outstanding> {
  const { slurm, run } = studyFiles(folder);
  const entries = existsSync(slurm) ? readdirSync(slurm).map((name) => join(slurm, name)) : [];
  const submissions = entries.filter((submission) => existsSync(specIn(submission)));
  const jobs = await queuedJobs(submissions.flatMap((submission) => [arrayName(submission), summaryName(submission)]));
  const arrays = new Set<string>();
  const runs = new Set<string>();
  for (const submission of submissions) {
    const tasks = jobs.filter(({ name }) => name === arrayName(submission));
    if (tasks.length === 0) continue;
    const spec = await readJobSpec(submission);
    for (const { id, task, state } of tasks) {
      arrays.add(id);
      if (state === "COMPLETING") continue;
      // A task that is under way does not go back to a run that has failed.
      const isAhead = (name: string) => state === "PENDING" || !existsSync(runFiles(run(name)).failure);
      for (const name of spec.tasks[task].filter(isAhead)) runs.add(name);
    }
  }
  const summaries = jobs.filter(({ task, state }) => Number.isNaN(task) && state === "PENDING");
  const [latest] = summaries.sort((a, b) => Number(b.id) - Number(a.id));
  return { arrays: [...arrays], runs, summary: latest?.id ?? null };
}
