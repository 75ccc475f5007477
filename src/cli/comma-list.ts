import { existsSync } from "node:fs";

/** Parses a flag that takes a comma list and may be repeated. A path that exists is one item, whatever commas it has. */
export function commaList(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...(existsSync(list) ? [list] : list.split(",").flatMap((item) => item.trim() || []))];
}
