// biome-ignore-all lint/suspicious/noControlCharactersInRegex: the patterns match binary signatures.
import { InputError } from "../../support/errors.js";
import { shellWord } from "../../support/text.js";

interface BinaryFormat {
  name: string;
  /** Matches the file's first bytes, read as Latin-1. */
  start: RegExp;
  /** A shell command that converts it, given the path as a shell word. */
  convert(path: string): string;
  caution?: string;
}

/** A command that converts a file with pandas. It keeps the index, which alone shows the order of a sorted frame. */
const pandas =
  (frame: string, imports = "") =>
  (path: string) =>
    `python -c "import sys, ${imports}pandas as pd; f = sys.argv[1]; pd.DataFrame(${frame}).to_csv(f + '.csv')" ${path}`;

/** Without `keep_default_na` and `dtype`, pandas rewrites cells: `NULL` as empty, and long ids as floats. */
const spreadsheet = pandas("pd.read_excel(f, dtype=str, keep_default_na=False)");
const FIRST_SHEET = "That takes its first sheet.";

/** The first match wins, so each format that is a zip archive comes before zip itself. */
const FORMATS: readonly BinaryFormat[] = [
  {
    name: "a PyTorch file",
    start: /^(PK\x03\x04.{26}[^\0]*data\.pkl|\x80[\x02-\x05](\x95.{8})?\x8a\x0a\x6c\xfc)/s,
    convert: pandas("torch.load(f, 'cpu', weights_only=True).tolist()", "torch, "),
    caution: "That is for one saved tensor.",
  },
  {
    name: "a Python pickle",
    start: /^(\x80[\x02-\x05]|\([ld]p\d+\n|c[\w.]+\n\w+\np\d+\n)/,
    convert: pandas("pd.read_pickle(f)"),
    caution: "Opening a pickle runs code from it, so do that only with a file that you trust.",
  },
  {
    name: "an Excel workbook",
    start: /^(PK\x03\x04.*xl\/(workbook|worksheets|_rels|theme)|\xd0\xcf\x11\xe0)/s,
    convert: spreadsheet,
    caution: FIRST_SHEET,
  },
  {
    name: "an OpenDocument spreadsheet",
    start: /^PK\x03\x04.*opendocument\.spreadsheet/s,
    convert: spreadsheet,
    caution: FIRST_SHEET,
  },
  {
    name: "a NumPy .npz archive",
    start: /^PK\x03\x04.{26}[^\0]*\.npy/s,
    convert: pandas("{k: v.tolist() for k, v in numpy.load(f).items()}", "numpy, "),
  },
  { name: "an Arrow or Feather file", start: /^(ARROW1\0|FEA1)/, convert: pandas("pd.read_feather(f)") },
  {
    name: "an Arrow stream",
    start: /^\xff{4}/,
    convert: pandas("pyarrow.ipc.open_stream(f).read_all().to_pydict()", "pyarrow, "),
  },
  {
    name: "an SQLite database",
    start: /^SQLite format 3\0/,
    convert: (path) => `sqlite3 -json ${path} 'SELECT * FROM your_table' > ${path}.json`,
  },
  {
    name: "an HDF5 file",
    start: /^\x89HDF\r\n/,
    convert: pandas("pd.read_hdf(f)"),
    caution: "That is for one table that pandas saved. It may hold pickles, so you must trust the file.",
  },
  { name: "a zip archive", start: /^PK(\x03\x04|\x05\x06)/, convert: (path) => `unzip ${path}` },
  { name: "a tar archive", start: /^.{257}ustar(\0| {2}\0)/s, convert: (path) => `tar -xkf ${path}` },
  { name: "a 7-Zip archive", start: /^7z\xbc\xaf/, convert: (path) => `7z x ${path}` },
  { name: "compressed with bzip2", start: /^BZh[1-9]1AY&SY/, convert: (path) => `bzip2 -dk ${path}` },
  { name: "compressed with xz", start: /^\xfd7zXZ/, convert: (path) => `xz -dk ${path}` },
  { name: "compressed with Zstandard", start: /^\x28\xb5\x2f\xfd/, convert: (path) => `zstd -d ${path}` },
];

/** Refuses a binary format that we don't read, by its first bytes alone. */
export function refuseBinary(path: string, head: Buffer, gzipped: boolean): void {
  const start = head.toString("latin1", 0, 1 << 16);
  const format = FORMATS.find((format) => format.start.test(start));
  if (!format) return;
  const refusal = `${path} is ${format.name}, which vulnassay does not read. Convert it, and name the new file instead:`;
  const [word, plain] = [shellWord(path), shellWord(`${path}.unpacked`)];
  const command = gzipped ? `gzip -dc ${word} > ${plain} && ${format.convert(plain)}` : format.convert(word);
  throw new InputError([refusal, `  ${command}`, format.caution].filter(Boolean).join("\n"));
}
