import { contextText } from "../data/context.js";
import { partnersOf } from "../data/partners.js";
import type { DataFile, Row } from "../data/row.js";
import { wordsInMacros } from "../languages/c/rewrites/macro-words.js";
import { languageOf } from "../languages/languages.js";
import { Choices } from "../languages/rewrite.js";
import type { ChangeName, Coverage } from "../records/probe.js";
import { runJob, type ThreadOptions } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";

/** The data under one rewrite. */
export interface Version {
  name: ChangeName;
  coverage: Coverage;
  /** The new text of each row that has one, by rising position. */
  texts: Map<number, string>;
}

interface Task extends Pick<Row, "func" | "language"> {
  /** Of a vulnerable half. */
  fix?: string;
  macroWords: Set<string>;
}

/** What each rewrite makes of each function: a new text, or the count that it goes to. Null where it is not tried. */
export async function rewriteBatch(tasks: Task[], { names, seed }: { names: readonly ChangeName[]; seed: number }) {
  const results: ({ text: string } | "same" | "unsafe" | "unsupported" | null)[] = [];
  for (const { func, language, fix, macroWords } of tasks) {
    const choices = new Choices(seed, func, macroWords);
    const known = languageOf({ language })?.rewrites ?? [];
    for (const name of names) {
      const rewrite = known.find((candidate) => candidate.name === name);
      if (name === "placebo" && fix === undefined) results.push(null);
      else if (!rewrite) results.push("unsupported");
      else {
        const text = await rewrite.apply(func, choices, name === "placebo" ? fix : undefined);
        // A copy is one piece. A text that was built by adding to it keeps each part, in many times the memory.
        results.push(text === null ? "unsafe" : text === func ? "same" : { text: structuredClone(text) });
      }
    }
  }
  return results;
}

const JOB = { module: import.meta.url, run: rewriteBatch, sizeOf: ({ func }: Task) => 10 * func.length };

/** Applies each rewrite, alone, to each row. Only the placebo, which is for vulnerable halves, is told of the fix. */
export async function rewriteRows(
  { rows }: Pick<DataFile<Row>, "rows">,
  names: readonly ChangeName[],
  seed: number,
  { onProgress, threads }: ThreadOptions & { onProgress?: OnProgress } = {},
): Promise<Version[]> {
  const versions = names.map(
    (name): Version => ({ name, coverage: { rows: 0, rewritten: 0, unsafe: 0, unsupported: 0 }, texts: new Map() }),
  );
  const partners = partnersOf(rows.map(({ pair }) => pair));
  const tasks = rows.map(({ func, language, label, context = [] }, position): Task => {
    const partner = partners[position];
    const fix = label === 1 && partner !== null ? rows[partner].func : undefined;
    // Both halves keep the same names, so that no rewrite tells them apart.
    const macroWords = wordsInMacros(contextText([...context, ...(rows[partner ?? position].context ?? [])]));
    return { func, language, fix, macroWords };
  });
  let done = 0;
  for await (const { batch, result } of runJob(JOB, tasks, { threads, shared: { names, seed } })) {
    for (const [at, outcome] of result.entries()) {
      if (outcome === null) continue;
      const { coverage, texts } = versions[at % names.length];
      const position = done + Math.floor(at / names.length);
      coverage.rows++;
      if (typeof outcome === "object") coverage.rewritten = texts.set(position, outcome.text).size;
      else if (outcome !== "same") coverage[outcome]++;
    }
    done += batch.length;
    onProgress?.({ type: "progress", task: "Rewriting", done, total: rows.length, unit: "rows" });
  }
  return versions;
}
