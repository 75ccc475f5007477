import { jsonOf } from "./formats/source-record.js";
import type { Label } from "./row.js";

/** How Python, R and spreadsheets spell a missing value. */
const MISSING = /^\s*(|nan|none|null|n\/a|#n\/a|na|<na>|nat|\[\])\s*$/i;

export function hasValue(value: unknown): boolean {
  if (typeof value === "string") return value.length > 16 || !MISSING.test(value);
  if (Array.isArray(value)) return value.length > 0;
  return value !== null && value !== undefined && !Number.isNaN(value);
}

/** A cell as text, or null if it is empty. Words such as "None" are kept, since they may name a category. */
export function textOf(cell: unknown): string | null {
  if (cell === undefined || cell === null || Number.isNaN(cell)) return null;
  if (cell instanceof Date) return cell.toJSON();
  return (typeof cell === "object" ? jsonOf(cell) : String(cell).trim()) || null;
}

/** A cell as it is compared with a value that the user typed: case does not count, and `2.0` is 2. */
export function valueKey(cell: unknown): string {
  return (textOf(cell) ?? "").toLowerCase().replace(/^(-?\d+)[.,]0+$/, "$1");
}

/** The label that a cell spells, such as `1`, `yes` or `safe`. Null if it spells none. */
export function labelOf(value: unknown): Label | null {
  if (value === 0 || value === 1) return value;
  if (typeof value === "object") return null;
  const text = String(value).trim();
  if (/^(\+?1([.,]0+)?|true|yes|vul|vulnerable|insecure|unsafe|bad)\.?$/i.test(text)) return 1;
  return /^(0([.,]0+)?|false|no|benign|safe|secure|good|no[nt][-_ ]?vul(nerable)?)\.?$/i.test(text) ? 0 : null;
}

export function isMinusOne(value: unknown): boolean {
  return value === -1 || (typeof value === "string" && /^\s*[-−]1([.,]0+)?\s*$/.test(value));
}

export function isLabel(value: unknown): boolean {
  return labelOf(value) !== null || isMinusOne(value);
}

/** A rough test, which is enough to tell code from a name, a number or a path. */
export function looksLikeCode(value: unknown): boolean {
  return typeof value === "string" && /[{;]|\w\(/.test(value);
}

/** A whole function ends in a brace or spans lines, as a signature does not. */
export function looksLikeFunction(value: unknown): boolean {
  return looksLikeCode(value) && (String(value).includes("\n") || String(value).trimEnd().endsWith("}"));
}

/**
 * Whether a text is a list or an object, as JSON or Python writes one. `[[nodiscard]]` and `{ "a"; }` count as code.
 */
export function isWrittenList(text: string): boolean {
  if (!/^\s*(\[[\s[{]*["'\]]|\{\s*["'])/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return /^\s*(\[['"].*['"]\]|\[?\{'\w+':.*\}\]?)\s*$/.test(text) && /\w/.test(text);
  }
}

/** The CWEs in a cell, each as `CWE-79`. The cell may hold a list, an id such as `cwe-079`, or a bare number. */
export function cwesOf(text: string): string[] {
  const bare = /^[\d\s,.[\]]+$/.test(text);
  const matches = text.matchAll(bare ? /([1-9]\d*)(?:\.0)?/g : /cwe[-_ ]?0*(\d+)/gi);
  return [...new Set(Array.from(matches, (match) => `CWE-${match[1]}`))];
}

/** `owner/name` from a repository's address. */
export function repositoryOf(url: string): string {
  return url.trim().replace(/^(\w+:\/\/[^/]+\/|git@[^:]+:)|(\.git)?\/?$/g, "");
}

/** The commit and repository in a link such as `github.com/owner/repository/commit/1a2b…`. */
export function commitLinkOf(url: string): { commit: string | null; project: string | null } {
  return {
    commit: /\b[0-9a-f]{40}\b|(?<=\/commits?\/)[0-9a-f]{7,}\b/.exec(url)?.[0] ?? null,
    project: /([^/]+)(?:\/-)?\/commit\/[0-9a-f]{7}/.exec(url.slice(0, 500))?.[1] ?? null,
  };
}

/** Extensions that never hold C or C++. Any other, such as `.y`, `.inc` or `.m`, may. */
const OTHER_EXTENSION = /\.(java|pyw?|[cm]?jsx?|go|tsx?|cs|rb|php|rs|kts?|swift|scala|groovy|dart|lua|p[lm]|sh|sol)$/i;
const EXTENSION_NAMES: Record<string, string> = { py: "python", js: "javascript" };

/** The language that a file's extension shows. Null where the file may hold C or C++. */
export function languageInName(name: string): string | null {
  const extension = OTHER_EXTENSION.exec(name.trim())?.[1].toLowerCase();
  return extension ? (EXTENSION_NAMES[extension] ?? extension) : null;
}
