import type { Command } from "commander";
import { checkPagePath, type PageOptions } from "../report/page/write-page.js";

/** Adds `--html`, whose path is checked before the command's work starts. */
export function addHtmlFlag(command: Command): Command {
  return command
    .option("--html <file>", "also write the result as one self-contained page")
    .hook("preAction", async () => {
      const { html } = command.opts();
      if (html !== undefined) await checkPagePath(html);
    });
}

export function pageOptions(): PageOptions {
  return { command: ["vulnassay", ...process.argv.slice(2)] };
}
