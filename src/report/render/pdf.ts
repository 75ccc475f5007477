import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import type { Font } from "fontkit";
import { codePoint } from "../format.js";

/** One column of a paper: 3.3 inches, in points. */
const WIDTH = 237.6;
const FOOTNOTE = { size: 7, margin: 4 };

/** Gives a function that turns a figure's SVG into a vector PDF with its fonts embedded, and no date. */
export async function pdfRenderer(): Promise<(svg: string) => Promise<Buffer>> {
  const [pdfkit, converter, fontkit] = await Promise.all([
    import("pdfkit"),
    import("svg-to-pdfkit"),
    import("fontkit"),
  ]);
  // Arimo has Helvetica's widths, by which figures are laid out. Reading it takes longer than drawing a figure.
  const [regular, bold] = ["400Regular", "700Bold"].map((style) => {
    const path = createRequire(import.meta.url).resolve(`@expo-google-fonts/arimo/${style}/Arimo_${style}.ttf`);
    return fontkit.create(readFileSync(path)) as Font;
  });
  // pdfkit takes a font that was read, though its types ask for a name.
  const fontOf = (isBold: boolean) => (isBold ? bold : regular) as unknown as string;

  return (svg) => {
    // Text that the font lacks is replaced by a footnote number, since its code points would not fit in its place.
    const lacking = [...new Set(svg)].filter((one) => !regular.hasGlyphForCodePoint(one.codePointAt(0) ?? 0));
    const runs = new RegExp(`[${lacking.join("")}]+`, "gu");
    const missing = [...new Set(svg.match(runs))];
    const marked = svg.replace(runs, (text) => `[${missing.indexOf(text) + 1}]`);
    const footnote = missing.map((text, i) => `[${i + 1}] is ${[...text].map(codePoint).join(" ")}.`).join(" ");

    const [width, height] = (/viewBox="0 0 (\S+) (\S+)"/.exec(svg) ?? []).slice(1).map(Number);
    const [scale, lines] = [WIDTH / width, { width: WIDTH - 2 * FOOTNOTE.margin }];
    const pdf = new pdfkit.default({ autoFirstPage: false, font: fontOf(false), info: { CreationDate: new Date(0) } });
    const below = footnote ? pdf.fontSize(FOOTNOTE.size).heightOfString(footnote, lines) + FOOTNOTE.margin : 0;
    pdf.addPage({ size: [WIDTH, scale * height + below], margin: 0 });
    pdf.text(footnote, FOOTNOTE.margin, scale * height, { ...lines, height: below }).scale(scale);
    converter.default(pdf, marked, 0, 0, {
      width,
      height,
      assumePt: true,
      fontCallback: (_, isBold) => fontOf(isBold),
    });
    pdf.end();
    return buffer(pdf);
  };
}
