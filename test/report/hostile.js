import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { writeJsonl } from "../harness/files.js";

/** Markup of every format that a report writes. */
export const HOSTILE =
  '=1+1 </script></pre><img src="x.png" onerror=alert(1)><injected> \\input{x} 5% $a_b^c$ | [a](b) \u001b[31m\u202e';
/** The same, as a reader should see it. */
export const SHOWN = HOSTILE.replace("\u001b", "\\u001b").replace("\u202e", "\\u202e");

/** Paired splits whose code, messages and metadata hold `HOSTILE`. The first pair's fix is a comment. */
export function writeHostileData(folder, pairs = 20) {
  mkdirSync(folder, { recursive: true });
  for (const split of ["train", "valid", "test"]) {
    const rows = Array.from({ length: 2 * pairs }, (_, row) => {
      const [pair, fixed] = [row >> 1, row % 2];
      const fix = pair === 0 ? "  /* checked */\n" : `  if (n > ${pair}) return;\n`;
      // In the last two test pairs the fix removes the line, which misleads a baseline.
      const longer = split === "test" && pair >= pairs - 2 ? !fixed : fixed;
      const filler = Array.from({ length: pair % 7 }, (_, line) => `  ${split}_${pair}(${line});\n`).join("");
      const func = `void ${split}${pair}(char *p, int n) {\n  // ${HOSTILE}\n${filler}${longer ? fix : ""}  p[n] = 0;\n}`;
      const project = pair % 2 ? HOSTILE : "plain";
      return { idx: `${HOSTILE}${row}`, func, target: 1 - fixed, project, commit_message: HOSTILE };
    });
    writeJsonl(join(folder, `${split}_paired.jsonl`), rows);
  }
  return folder;
}
