import { csvTable } from "./csv.js";
import { latexTable } from "./latex.js";
import { markdownTable } from "./markdown.js";

export const TABLE_FORMATS = [
  { label: "CSV", extension: "csv", type: "text/csv", write: csvTable },
  { label: "Markdown", extension: "md", type: "text/markdown", write: markdownTable },
  { label: "LaTeX", extension: "tex", type: "application/x-tex", write: latexTable },
];
