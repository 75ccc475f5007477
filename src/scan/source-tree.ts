import { existsSync, readFileSync, statSync } from "node:fs";
import { lstat, readdir, readFile, realpath, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import type { Language } from "../languages/language.js";
import { LARGEST_SOURCE, languageOfFile } from "../languages/languages.js";
import type { SourceFault, UnparsedFile } from "../records/scan.js";
import { codeOf, InputError } from "../support/errors.js";

interface RuleFile {
  /** Its folder from the root, with a final slash, or empty. */
  folder: string;
  patterns: Ignore;
}

const matcher = () => ignore({ ignoreCase: false, allowRelativePaths: true });

/** The ignore files in force in one folder. Paths are from the root, and a folder's ends with a slash. */
class IgnoreRules {
  /** The deepest file comes first, and wins. */
  constructor(private readonly files: readonly RuleFile[] = []) {}

  ignores(path: string): boolean {
    for (const { folder, patterns } of this.files) {
      const { ignored, unignored } = patterns.test(path.slice(folder.length));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** The rules inside a folder that is not ignored, before its own are added. `location` ends with a slash. */
  async enter(folder: string, location: Buffer): Promise<IgnoreRules> {
    const inside = (name: string) => Buffer.concat([location, Buffer.from(name)]);
    const isRepository = (await lstat(inside(".git")).catch(() => null)) !== null;
    const files = isRepository ? [] : this.files.map((file) => admit(file, folder));
    for (const name of [".git/info/exclude", ".gitignore"]) {
      // As in git, a link is not followed and a file that cannot be read has no rules.
      const isFile = (await lstat(inside(name)).catch(() => null))?.isFile();
      const bytes = isFile && (await readFile(inside(name)).catch(() => null));
      if (bytes) files.unshift({ folder, patterns: matcher().add(new TextDecoder().decode(bytes)) });
    }
    return new IgnoreRules(files);
  }
}

/** Where a deeper file has taken a folder back, this file's pattern for it must not hide all that it holds. */
function admit(file: RuleFile, folder: string): RuleFile {
  const path = folder.slice(file.folder.length);
  if (!file.patterns.ignores(path)) return file;
  return { ...file, patterns: matcher().add([file.patterns, `!/${path.replace(/[\\*?[\]]/g, "\\$&")}`]) };
}

interface SourceFile {
  /** From the root. */
  file: string;
  /** Bytes, since a name need not be UTF-8. */
  location: Buffer;
  language: Language;
}

export interface SourceTree {
  /** The repository that holds the path, else the path's own folder. */
  root: string;
  isRepository: boolean;
  files: SourceFile[];
  unparsed: UnparsedFile[];
  /** Source files and folders that an ignore file left out. */
  ignored: number;
  /** Those that `exclude` did. */
  excluded: number;
  /** Whether `exclude` leaves out a path from the root. */
  isExcluded(file: string): boolean;
  /** The languages whose files were sought. */
  languages: readonly Language[];
}

export interface Selection {
  languages: readonly Language[];
  useIgnoreFiles: boolean;
  /** Patterns as in a `.gitignore`, from the root, the scanned folder or the working folder. */
  exclude: readonly string[];
}

const SLASH = Buffer.from("/");
const folderLocation = (path: string) => Buffer.from(join(path, "/"));

export function locate(path: string): Promise<string> {
  return realpath(path).catch((error: unknown) => {
    const cause = codeOf(error) === "ENOENT" ? "it does not exist" : unreadable(error).detail;
    throw new InputError(`Cannot scan ${path}: ${cause}. Give a folder or a source file.`);
  });
}

/** Lists the source files under a folder, in order. A file that is named is taken whatever its name. */
export async function listSources(
  path: string,
  { languages, useIgnoreFiles, exclude }: Selection,
): Promise<SourceTree> {
  const target = await locate(path);
  const isFolder = (await stat(target)).isDirectory();
  const top = isFolder ? target : dirname(target);
  const repository = repositoryOf(top);
  const root = repository ?? top;
  const folder = top === root ? "" : `${relative(root, top)}/`;
  const patterns = matcher().add(exclude.map((pattern) => pattern.replace(/^\.\//, "/")));
  const isExcluded = (file: string) => {
    const inner = file.startsWith(folder) ? file.slice(folder.length) : relative(folder, file);
    return [file, inner, join(isFolder ? path : dirname(path), inner)].some((form) => patterns.ignores(form));
  };
  const tree: SourceTree = {
    root,
    isRepository: repository !== null,
    files: [],
    unparsed: [],
    ignored: 0,
    excluded: 0,
    isExcluded,
    languages,
  };
  if (!isFolder) {
    const language = languageOfFile(target) ?? languages[0];
    return {
      ...tree,
      languages: [language],
      files: [{ file: relative(root, target), location: Buffer.from(target), language }],
    };
  }
  const rules = useIgnoreFiles ? await rulesAbove(root, folder) : null;
  await walk({ tree, top: join(top, "/") }, { file: folder, location: folderLocation(top) }, rules);
  return tree;
}

function repositoryOf(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? null : repositoryOf(dirname(folder));
}

/** A folder that is asked for though it is ignored is no part of the repository, whose rules then don't apply. */
async function rulesAbove(root: string, folder: string): Promise<IgnoreRules> {
  let [rules, reached] = [new IgnoreRules(), ""];
  for (const name of folder.split("/").slice(0, -1)) {
    rules = await rules.enter(reached, folderLocation(join(root, reached)));
    reached += `${name}/`;
    if (rules.ignores(reached)) rules = new IgnoreRules();
  }
  return rules;
}

interface Walk {
  tree: SourceTree;
  top: string;
}

async function walk(whole: Walk, folder: Omit<SourceFile, "language">, outer: IgnoreRules | null): Promise<void> {
  const { tree, top } = whole;
  const rules = (await outer?.enter(folder.file, folder.location)) ?? null;
  const entries = await readdir(folder.location, { withFileTypes: true, encoding: "buffer" }).catch(
    (error: unknown) => {
      tree.unparsed.push({ file: folder.file || "./", ...unreadable(error) });
      return [];
    },
  );
  for (const entry of entries.sort((a, b) => Buffer.compare(a.name, b.name))) {
    const name = entry.name.toString();
    const [file, location] = [folder.file + name, Buffer.concat([folder.location, entry.name])];
    const language = soughtLanguage(name, tree);
    const wanted = entry.isSymbolicLink()
      ? await hidesSources(location, top, language !== null)
      : entry.isDirectory() || language;
    if (!wanted || name === ".git") continue;
    const path = entry.isDirectory() ? `${file}/` : file;
    if (rules?.ignores(path)) tree.ignored++;
    else if (tree.isExcluded(path)) tree.excluded++;
    else if (entry.isDirectory()) await walk(whole, { file: path, location: Buffer.concat([location, SLASH]) }, rules);
    else if (language && !entry.isSymbolicLink()) tree.files.push({ file, location, language });
    else {
      const detail = existsSync(location) ? "it leads out of the scanned folder" : "it dangles or loops";
      tree.unparsed.push({ file, cause: "link", detail });
    }
  }
}

/** Links are not followed. One that stays under `top` loses nothing, since its target is met under its own name. */
async function hidesSources(link: Buffer, top: string, hasSourceName: boolean): Promise<boolean> {
  const target = await realpath(link).catch(() => null);
  if (target !== null && join(target, "/").startsWith(top)) return false;
  return hasSourceName || (await stat(link).catch(() => null))?.isDirectory() === true;
}

/** A file's language, if it is one of those sought. */
export function soughtLanguage(name: string, { languages }: Pick<SourceTree, "languages">): Language | null {
  const language = languageOfFile(name);
  return language && languages.includes(language) ? language : null;
}

export function unreadable(error: unknown): SourceFault {
  const code = codeOf(error);
  if (!code) throw error;
  return { cause: "unreadable", detail: code === "EACCES" ? "permission is denied" : `reading it failed with ${code}` };
}

/** A file's bytes, or why they are not to be had. */
export function readSource(location: Buffer): Buffer | SourceFault {
  try {
    const stats = statSync(location);
    // Opening a pipe would wait for ever.
    if (!stats.isFile()) return { cause: "unreadable", detail: "it is a pipe, a socket or a device" };
    if (stats.size > LARGEST_SOURCE)
      return { cause: "too-large", detail: `it is over ${LARGEST_SOURCE / 2 ** 20} MiB` };
    return readFileSync(location);
  } catch (error) {
    return unreadable(error);
  }
}
