import { z } from "zod";
import { allWith, count, listOf, studyExecution, text, word } from "./setting.js";
import { secondsOf } from "./time-limit.js";

const sbatchOptions = listOf(text.regex(/^--[a-z][a-z-]*(=|$)/, "expected one long option, such as --account=lab"));

export const SLURM_SETTINGS = allWith(studyExecution, {
  runner: {
    schema: z.enum(["local", "slurm"]).default("local"),
    value: "name",
    help: "local, or slurm to submit the runs as a job array",
  },
  slurmPartition: { schema: word.optional(), value: "name", help: "the jobs' partition" },
  slurmGpus: {
    schema: word
      .pipe(z.string().regex(/^([\w.-]+:)?[1-9]\d*$/, "expected a count, or a type and a count such as a100:1"))
      .optional(),
    value: "[type:]count",
    help: "GPUs of each task, with one run on each (default: those that --device names, else none)",
  },
  slurmCpus: { schema: count(1).optional(), value: "count", help: "CPUs of each task" },
  slurmMem: {
    schema: word.pipe(z.string().regex(/^\d+[KMGT]?B?$/i, "expected a size such as 16G")).optional(),
    value: "size",
    help: "memory of each task, such as 16G",
  },
  slurmTime: {
    schema: word
      .refine((time) => secondsOf(time) > 0, "expected minutes, hours:minutes:seconds or days-hours")
      .optional(),
    value: "limit",
    help: "the time limit of each task, such as 4:00:00; a task that nears it is requeued and resumes",
  },
  slurmConcurrency: { schema: count(1).optional(), value: "count", help: "the most tasks that run at once" },
  slurmMaxTasks: {
    schema: count(1).optional(),
    value: "count",
    help: "the most tasks in the array, which then take several runs each (default: the cluster's limit)",
  },
  slurmOption: {
    schema: sbatchOptions.optional(),
    value: "option",
    help: "a further sbatch option, such as --account=lab; repeat it for more",
    repeated: true,
  },
  slurmSummaryOption: {
    schema: sbatchOptions.optional(),
    value: "option",
    help: "an sbatch option for the summary job alone, which has no GPU, such as --partition=cpu",
    repeated: true,
  },
});
