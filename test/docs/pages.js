import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A fenced block, with its language and its text as groups. */
export const FENCED = /^```(\w*)\n(.*?)^```$/gms;

const inDocs = readdirSync(join(ROOT, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));

export const PAGES = ["README.md", "CHANGELOG.md", ...inDocs.sort().map((name) => `docs/${name}`)].map((name) => {
  const text = readFileSync(join(ROOT, name), "utf8");
  const blocks = [...text.matchAll(FENCED)].map(([, language, code]) => ({ language, code }));
  return { name, path: join(ROOT, name), text, blocks, prose: text.replace(FENCED, "") };
});

/** The steps of a `console` block. Each is a command after `$ `, which `\` continues, and then the output shown. */
export function stepsOf(code) {
  return code.split(/^(?=\$ )/m).map((step) => {
    const [, command, shown] = step.match(/^\$ ((?:.*\\\n)*.*)\n([\s\S]*)$/);
    return { command, shown };
  });
}
