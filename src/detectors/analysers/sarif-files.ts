import { basename, parse } from "node:path/posix";
import type { DataFile, Row } from "../../data/row.js";
import { FUNCTION_FILE } from "../../languages/function-files.js";
import { InputError } from "../../support/errors.js";
import { groupBy } from "../../support/group-by.js";
import { pathOf } from "./sarif-log.js";

/** How the paths in a tool's logs stand for the data's rows. */
export interface Naming {
  /** The name for each path that is a row's file. */
  ofPath: ReadonlyMap<string, string>;
  /** Each row's own name. Undefined where the files are `export`'s, whose names follow from the code. */
  ofRow?: string[];
}

const endsIn = (path: string, end: string) => `/${path}`.endsWith(`/${end}`);
const agree = (a: string, b: string) => endsIn(a, b) || endsIn(b, a);
const withoutExtension = (path: string) => path.slice(0, path.length - parse(path).ext.length);

/**
 * Matches paths to the rows' names. One must end in the other, and a name may lack its extension, as in OWASP
 * Benchmark.
 */
function byOwnNames(paths: readonly string[], names: string[], data: DataFile<Row>): Naming {
  const rowsByLastPart = groupBy(names.keys(), (row) => basename(names[row]));
  const fitting = (path: string) => (rowsByLastPart.get(basename(path)) ?? []).filter((row) => agree(path, names[row]));
  const [ofPath, firstPaths] = [new Map<string, string>(), new Map<string, string>()];
  const refuse = (fault: string) => {
    const advice = "Give each row a whole file and its full path, or run the tool on what `vulnassay export` writes";
    throw new InputError(`In ${data.path}, ${fault}, so a finding could be of either. ${advice}.`);
  };
  for (const path of paths) {
    const [row, rival] = new Set([path, withoutExtension(path)].flatMap(fitting));
    if (row === undefined) continue;
    if (rival !== undefined) refuse(`rows ${row + 1} and ${rival + 1} both fit the tool's file "${path}"`);
    const key = `${row}/${basename(path)}`;
    const first = firstPaths.get(key) ?? path;
    if (!agree(first, path)) refuse(`row ${row + 1} fits both of the tool's files "${first}" and "${path}"`);
    firstPaths.set(key, first);
    ofPath.set(path, names[row]);
  }
  return { ofPath, ofRow: names };
}

/** Matches a log's paths to rows: as files that `export` wrote, or else as the rows' own file names, or else as ids. */
export function namingOf(given: readonly string[], data: DataFile<Row>): Naming {
  const paths = [...new Set(given)].filter(Boolean);
  const exported = paths.filter((path) => FUNCTION_FILE.test(basename(path)));
  for (const key of exported.length > 0 ? [] : (["file", "idx"] as const)) {
    const namesIn = ({ rows }: DataFile<Row>) => rows.map((row) => pathOf(row[key] ?? ""));
    // This refuses a file that also holds a row which --sample or --where left out, since a finding could be that row's.
    if (data.whole) byOwnNames(paths, namesIn(data.whole.file), data);
    const naming = byOwnNames(paths, namesIn(data), data);
    if (naming.ofPath.size > 0) return naming;
  }
  return { ofPath: new Map(exported.map((path) => [path, basename(path)])) };
}
