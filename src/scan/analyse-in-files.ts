import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Input } from "../data/input.js";
import { joinAnalyses, scoreFindings } from "../detectors/analysers/findings.js";
import { ask, type Detector } from "../detectors/detector.js";
import type { SourceFunction, SourceText } from "./parse-all.js";

/** The tool reads a copy of the file, in another folder than the headers that lie beside it. */
function withFullIncludes({ path, text }: SourceText): string {
  return text.replace(/^([ \t]*#[ \t]*include[ \t]*)"([^"\n]+)"/gm, (whole, directive, name) => {
    const header = resolve(dirname(path), name);
    return existsSync(header) ? `${directive}"${header}"` : whole;
  });
}

/**
 * An analyser's findings in each function, both in its file and alone. The file gives it macros, types, classes and
 * imports. Alone, a function is still read where a fault elsewhere in the file, or an `#if` around it, stops the tool.
 * `rows` are the functions as inputs.
 */
export async function analyseInFiles(analyser: Detector, functions: readonly SourceFunction[], rows: readonly Input[]) {
  const sources = [...new Set(functions.map(({ source }) => source))];
  const alone = await ask(analyser, { rows });
  const inFiles = await ask(analyser, {
    rows: sources.map((source) => ({ func: withFullIncludes(source), language: source.language, context: [] })),
  });
  const places = new Map(sources.map((source, place) => [source, place]));
  const readings = functions.map(({ source, line: first, endLine }, row) => {
    const place = places.get(source) as number;
    const findings = (inFiles.findings?.[place] ?? []).flatMap(({ line, ...finding }) =>
      line !== null && line >= first && line <= endLine ? [{ ...finding, line: line - first + 1 }] : [],
    );
    return joinAnalyses(
      { findings, unparsed: inFiles.unparsed?.[place] ?? true },
      { findings: alone.findings?.[row] ?? [], unparsed: alone.unparsed?.[row] ?? true },
    );
  });
  return scoreFindings(readings, rows);
}
