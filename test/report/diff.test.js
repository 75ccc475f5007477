import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { excerptChanges } from "../../src/audit/pair-excerpt.js";
import { shellCommand } from "../../src/report/format.js";
import { diffHtml, diffLines } from "../../src/report/render/diff-html.js";
import { HOSTILE } from "./hostile.js";

const decoded = (markup) => markup.replace(/<[^>]*>/g, "").replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/** The diff as lines of text, with ¦ for a mark, «» around a change, and ~ before an unread line. */
function drawn(vulnerable, fixed, ...stops) {
  const pair = {
    ...excerptChanges(vulnerable, fixed),
    stops: stops.map(([vulnerable, fixed]) => ({ tokenizer: "m", maxLength: 8, vulnerable, fixed })),
  };
  const marked = diffHtml(pair)
    .markup.replace(
      /<code class="(.*?)" data-gutter=".*?(.)">/g,
      (_, kind, sign) => `\n${kind.includes("unread") ? "~" : ""}${sign}`,
    )
    .replace(/<div class="(stop|gap)">|<p /g, "\n$&")
    .replaceAll('<i class="cut">', "¦")
    .replace(/<mark>(.*?)<\/mark>/g, "«$1»");
  return decoded(marked).split("\n").slice(1);
}

const numbered = (count) => Array.from({ length: count }, (_, line) => `statement_number(${line});\n`).join("");

describe("a pair's diff", () => {
  it("marks the changed characters, and each half's first unread one", () => {
    expect(drawn("f() {\nx < 1;\nreturn;\n}", "f() {\nx <= 1;\nreturn;\n}", [16, 13]).slice(0, -1)).toEqual([
      " f() {",
      "−x < 1;",
      "+x <«=» 1;¦",
      "Reading of the fixed half stops at the mark above: m at 8 tokens",
      " ret¦urn;",
      "Reading of the vulnerable half stops at the mark above: m at 8 tokens",
      "~ }",
    ]);
  });

  it("tells two marks on one line apart", () => {
    expect(drawn("a\nbcd", "aa\nbcd", [4, 4]).slice(2, 4)).toEqual([
      " b¦c¦d",
      "Reading of the fixed half, then of the other, stops at the mark above: m at 8 tokens",
    ]);
  });

  it("folds unchanged lines, but never the place where reading stops", () => {
    const head = numbered(60);
    const stop = head.indexOf("(30)");
    const lines = drawn(`${head}a`, `${head}b`, [stop, stop]);
    expect(lines.filter((line) => /unchanged|¦|Reading|«/.test(line))).toEqual([
      "19 unchanged lines",
      " statement_number¦(30);",
      "Reading of both halves stops at the mark above: m at 8 tokens",
      "19 unchanged lines",
      "~−«a»",
      "~+«b»",
    ]);
  });

  it("says so when reading stops before the stored excerpt, or never", () => {
    const head = numbered(600);
    expect(drawn(`${head}a`, `${head}b`, [50, 50]).slice(0, 3)).toEqual([
      "text left out",
      "Reading of both halves stops in the text left out above: m at 8 tokens",
      "~ statement_number(594);",
    ]);
    expect(drawn("a", "b", [null, null]).at(-1)).toContain("Both halves are read whole by m at 8 tokens.");
  });

  it("names how each reader reads, and greys out nothing that one of them reads", () => {
    const reader = { tokenizer: "m", maxLength: 8 };
    const stops = [
      { ...reader, text: "compact", prefix: "encoder-only", vulnerable: 1, fixed: 1 },
      { ...reader, reading: "windows", vulnerable: null, fixed: null },
    ];
    const { markup } = diffHtml({ ...excerptChanges("a\nb", "a\nc"), stops });
    expect(markup).toContain("stops at the mark above: m at 8 tokens with compact text and the prefix");
    expect(markup).toContain("Both halves are read whole by m in windows of 8 tokens.");
    expect(markup).toContain("compact text has none of its comments");
    expect(markup).not.toContain("unread");
  });

  it("places every character of both halves once, in order", () => {
    const line = fc.constantFrom("a\n", "b\r\n", "\n", "😀", numbered(200));
    const text = fc.array(line, { maxLength: 6 }).map((lines) => lines.join(""));
    const covers = fc.property(text, text, (vulnerable, fixed) => {
      const lines = diffLines(excerptChanges(vulnerable, fixed));
      for (const [half, whole] of Object.entries({ vulnerable, fixed })) {
        const own = lines.filter(({ places }) => places[half]).map((line) => ({ ...line, ...line.places[half] }));
        expect(own.map(({ start, end }) => whole.slice(start, end)).join("") === whole).toBe(true);
        expect(own.every(({ start, text }) => whole.startsWith(text, start))).toBe(true);
      }
    });
    fc.assert(covers, { seed: 1, numRuns: 100 });
  });
});

it("shows a command that a shell splits into the same words", () => {
  const words = ["--lr", "1e-5,2e-5", "my data", "it's", "$HOME `pwd`;*", "", "~", HOSTILE];
  const command = shellCommand(["printf", "%s\\0", ...words]);
  const output = execFileSync("bash", ["-c", command], {
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C.UTF-8" },
  });
  expect(output.split("\0").slice(0, -1)).toEqual(words);
});
