import { existsSync } from "node:fs";
import { lstat, readdir, readFile, realpath, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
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
}

export interface SourceTree {
  /** The repository that holds the path, else the path's own folder. */
  root: string;
  isRepository: boolean;
  files: SourceFile[];
  unparsed: UnparsedFile[];
  /** Source files and folders that an ignore file left out. */
  ignored: number;
}

const SLASH = Buffer.from("/");
const folderLocation = (path: string) => Buffer.from(join(path, "/"));

/** Lists the C and C++ files under a folder, in order. A file that is named is taken whatever its name. */
export async function listSources(path: string, useIgnoreFiles: boolean): Promise<SourceTree> {
  const target = await realpath(path).catch((error: unknown) => {
    const cause = codeOf(error) === "ENOENT" ? "it does not exist" : unreadable(error).detail;
    throw new InputError(`Cannot scan ${path}: ${cause}. Give a folder or a file of C or C++.`);
  });
  const isFolder = (await stat(target)).isDirectory();
  const top = isFolder ? target : dirname(target);
  const repository = repositoryOf(top);
  const root = repository ?? top;
  const tree: SourceTree = { root, isRepository: repository !== null, files: [], unparsed: [], ignored: 0 };
  if (!isFolder) return { ...tree, files: [{ file: relative(root, target), location: Buffer.from(target) }] };
  const folder = top === root ? "" : `${relative(root, top)}/`;
  const rules = useIgnoreFiles ? await rulesAbove(root, folder) : null;
  await walk(tree, join(top, "/"), { file: folder, location: folderLocation(top) }, rules);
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

async function walk(tree: SourceTree, top: string, folder: SourceFile, outer: IgnoreRules | null): Promise<void> {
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
    const wanted = entry.isSymbolicLink()
      ? await hidesSources(location, top)
      : entry.isDirectory() || isSourceName(name);
    if (!wanted || name === ".git") continue;
    if (rules?.ignores(entry.isDirectory() ? `${file}/` : file)) tree.ignored++;
    else if (entry.isDirectory())
      await walk(tree, top, { file: `${file}/`, location: Buffer.concat([location, SLASH]) }, rules);
    else if (!entry.isSymbolicLink()) tree.files.push({ file, location });
    else {
      const detail = existsSync(location) ? "it leads out of the scanned folder" : "it dangles or loops";
      tree.unparsed.push({ file, cause: "link", detail });
    }
  }
}

/** Links are not followed. One that stays under `top` loses nothing, since its target is met under its own name. */
async function hidesSources(link: Buffer, top: string): Promise<boolean> {
  const target = await realpath(link).catch(() => null);
  if (target !== null && join(target, "/").startsWith(top)) return false;
  return isSourceName(link.toString()) || (await stat(link).catch(() => null))?.isDirectory() === true;
}

export function isSourceName(name: string): boolean {
  return languageOfFile(name)?.name === "c";
}

export function unreadable(error: unknown): SourceFault {
  const code = codeOf(error);
  if (!code) throw error;
  return { cause: "unreadable", detail: code === "EACCES" ? "permission is denied" : `reading it failed with ${code}` };
}

/** A file's bytes, or why they are not to be had. */
export async function readSource(location: Buffer): Promise<Buffer | SourceFault> {
  try {
    const stats = await stat(location);
    // Opening a pipe would wait for ever.
    if (!stats.isFile()) return { cause: "unreadable", detail: "it is a pipe, a socket or a device" };
    if (stats.size > LARGEST_SOURCE)
      return { cause: "too-large", detail: `it is over ${LARGEST_SOURCE / 2 ** 20} MiB` };
    return await readFile(location);
  } catch (error) {
    return unreadable(error);
  }
}
