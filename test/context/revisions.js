import { join } from "node:path";
import { addContext } from "../../src/index.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { history, rowsIn } from "../mine/history.js";

/** Each definition as "relation name file". */
export const briefly = (context) => context.map(({ relation, name, file }) => `${relation} ${name} ${file}`);

/** Runs `context` on some records, and adds the rows that it wrote to its result. */
export async function withContext(repos, records, { name = "rows.jsonl", ...options } = {}) {
  const [data, out] = [writeJsonl(join(scratch(), name), records), join(scratch(), name)];
  return { ...(await addContext({ data, repos, out, ...options })), written: rowsIn(out) };
}

/** The context of one function of a repository that has these files. */
export async function contextIn(files, func, options) {
  const { repository, ids } = history({ only: { files } });
  const { written, ...result } = await withContext(repository, [{ func, commit_id: ids.only, target: 0 }], options);
  return { ...result, context: written[0].context, brief: briefly(written[0].context) };
}
