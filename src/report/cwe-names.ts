import { readFileSync } from "node:fs";

let names: Record<string, string> | undefined;

/** A common CWE with our short name for it, such as `CWE-416 (use after free)`. Any other text stays as it is. */
export function withCweName(text: string): string {
  const number = text.match(/^CWE-(\d+)$/)?.[1];
  if (!number) return text;
  names ??= JSON.parse(readFileSync(new URL("../../assets/cwe-names.json", import.meta.url), "utf8"));
  return names?.[number] ? `${text} (${names[number]})` : text;
}
