import { lstat, readFile } from "node:fs/promises";
import ignore, { type Ignore } from "ignore";

interface RuleFile {
  /** Its folder from the root, with a final slash, or empty. */
  folder: string;
  patterns: Ignore;
}

const matcher = () => ignore({ ignoreCase: false, allowRelativePaths: true });

/** The ignore files in force in one folder. Paths are from the root, and a folder's ends with a slash. */
export class IgnoreRules {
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
