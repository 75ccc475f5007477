import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { readingSchema } from "../../data/read-options.js";
import { usesEngine } from "../../detectors/kinds.js";
import { hubCacheFolder } from "../../hub/hub-settings.js";
import { FORMAT_VERSION } from "../../records/stored-json.js";
import { type StudyPlan, studyFiles } from "../../records/study-record.js";
import type { Settings } from "../../settings/settings.js";
import { withLock } from "../../support/claim.js";
import { InputError, messageOf, RunError } from "../../support/errors.js";
import { atomicWrite, atomicWriteJson, cacheFolder } from "../../support/files.js";
import { type Engine, prepareEngine } from "../../torch/engine/prepare-engine.js";
import { auditStudy } from "../audit-study.js";
import { describePlan, designStudy, folderOf, type StudyOptions } from "../plan.js";
import { ownRuns, type PreparedStudy, prepareStudy, repairRuns } from "../prepare-study.js";
import { isFinished } from "../run-folder.js";
import {
  type Allocation,
  allocationOf,
  arrayArguments,
  dealRuns,
  JOB_SCRIPT,
  refuseOwnOptions,
  scriptIn,
  summaryArguments,
  usesGpus,
} from "./job-commands.js";
import { arrayLimit, DEFAULT_ARRAY_LIMIT, type JobSpec, outstandingWork, sbatch, specIn } from "./slurm-client.js";

export interface Submission {
  folder: string;
  plan: StudyPlan["plan"];
  /** Distinct runs, baselines included: those found finished, those that earlier jobs have in hand, and the rest. */
  runs: { finished: number; queued: number; submitted: number };
  /** Null when no run had to be submitted. */
  array: { id: string; tasks: number } | null;
  summaryJob: string;
  /** The folder of the new jobs' logs; null when there are none. */
  logs: string | null;
  device: string[];
  precision: string;
}

export interface SubmissionPlan extends StudyPlan {
  /** The commands that would submit the study to an empty folder. */
  sbatch: { array: string[]; summary: string[] };
}

/** What `submitStudy` would submit. It needs no Slurm, engine or model, and writes nothing. */
export async function planSubmission(options: StudyOptions = {}): Promise<SubmissionPlan> {
  const design = await designStudy(options, { dryRun: true });
  const { settings } = design;
  refuseOwnOptions(settings);
  const allocation = allocationOf(settings);
  const plan = describePlan(design);
  const runs = ownRuns(Array.from({ length: plan.plan.distinct + plan.baselineNames.length }), settings);
  const tasks = dealRuns(runs, allocation, maxTasks(settings, await arrayLimit().catch(() => DEFAULT_ARRAY_LIMIT)));
  const submission = resolve(studyFiles(folderOf(design)).slurm, "ID");
  const array = ["sbatch", ...arrayArguments(submission, settings, allocation, tasks.length)];
  return { ...plan, sbatch: { array, summary: ["sbatch", ...summaryArguments(submission, settings, ["ARRAY"])] } };
}

function maxTasks({ slurmMaxTasks }: Settings, clusterLimit: number): number {
  return Math.min(clusterLimit, slurmMaxTasks ?? clusterLimit);
}

/**
 * Prepares all that needs a network, then submits a job array for the runs that are neither finished nor already
 * queued, and a job that writes the summary and the report. It returns without waiting for them.
 */
export async function submitStudy(options: StudyOptions = {}): Promise<Submission> {
  const { onProgress, detectors } = options;
  if (detectors?.length) throw new InputError("A program's own detectors cannot be sent to Slurm. Call runStudy.");
  const design = await designStudy(options);
  const { settings, notes, cells } = design;
  refuseOwnOptions(settings);
  const allocation = allocationOf(settings);
  const limit = maxTasks(settings, await arrayLimit());
  for (const message of notes) onProgress?.({ type: "note", message });
  const engine = cells.some(usesEngine) ? await prepareEngine(allocation.device[0], onProgress, "cluster") : null;
  // The nodes cannot be probed from here. fp16 works on every GPU, and fp32 on every CPU.
  const precisionFor = async () => (usesGpus(allocation) ? "fp16" : "fp32");
  const { study, presence } = await prepareStudy(design, precisionFor, onProgress);
  try {
    const devices = usesGpus(allocation) ? allocation.device.join(" and ") : "the CPU";
    if (engine) onProgress?.({ type: "note", message: `Each task will train on ${devices} in ${study.precision}.` });
    await auditStudy(study);
    await repairRuns(study);
    const { folder, precision, models, data } = study;
    for (const { inputs } of models.values()) await inputs?.tokenizeAhead([data.train, ...Object.values(data.sets)]);
    const submitted = await withLock(studyFiles(folder).slurm, () => submit(study, { allocation, engine, limit }));
    return { folder, plan: describePlan(design).plan, ...submitted, device: allocation.device, precision };
  } finally {
    presence.release();
  }
}

interface Resources {
  allocation: Allocation;
  engine: Engine | null;
  /** The most tasks in an array. */
  limit: number;
}

async function submit(study: PreparedStudy, resources: Resources) {
  const { folder, settings } = study;
  const { allocation, limit } = resources;
  const outstanding = await outstandingWork(folder);
  const names = ownRuns(study.runs, settings).map(({ name }) => name);
  const unfinished = names.filter((name) => !isFinished(studyFiles(folder).run(name)));
  const needed = unfinished.filter((name) => !outstanding.runs.has(name));
  const runs = {
    finished: names.length - unfinished.length,
    queued: unfinished.length - needed.length,
    submitted: needed.length,
  };
  if (needed.length === 0 && outstanding.summary) {
    return { runs, array: null, summaryJob: outstanding.summary, logs: null };
  }

  const tasks = dealRuns(needed, allocation, limit);
  const logs = resolve(studyFiles(folder).slurm, submissionName());
  await atomicWrite(scriptIn(logs), JOB_SCRIPT);
  await atomicWriteJson(specIn(logs), specOf(study, resources, tasks));
  const id = tasks.length > 0 ? await sbatch(arrayArguments(logs, settings, allocation, tasks.length)) : null;
  const arrays = [...outstanding.arrays, ...(id ? [id] : [])];
  const summaryJob = await sbatch(summaryArguments(logs, settings, arrays)).catch((error: unknown) => {
    throw new RunError(
      `${id ? `The runs are submitted as job ${id}, but the` : "The"} summary job is not submitted. ${messageOf(error)}\n` +
        "It asks for no GPU. Run the same command with what it needs, such as --slurm-summary-option=--partition=cpu.",
    );
  });
  return { runs, array: id ? { id, tasks: tasks.length } : null, summaryJob, logs };
}

/** Sorts by time, and is unique among the jobs of a cluster. */
function submissionName(): string {
  const time = new Date().toISOString().replace(/[-:]|\..*/g, "");
  return `${time}-${randomBytes(3).toString("hex")}`;
}

function specOf(study: PreparedStudy, { allocation, engine }: Resources, tasks: string[][]): JobSpec {
  const { settings, precision, folder, data, record } = study;
  return {
    formatVersion: FORMAT_VERSION,
    cwd: process.cwd(),
    env: {
      ...(engine && { VULNASSAY_TORCH: engine.torch.root }),
      VULNASSAY_CACHE: cacheFolder(),
      HF_HUB_CACHE: hubCacheFolder(),
      HF_HUB_OFFLINE: "1",
    },
    settings: { ...settings, precision, out: folder, device: allocation.device, jobs: allocation.jobs },
    ...readingSchema.parse(data.reading),
    revisions: record.revisions ?? {},
    tasks,
  };
}
