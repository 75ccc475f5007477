import { homedir } from "node:os";
import { basename } from "node:path";
import { literalPattern, slug } from "./text.js";

/** Stands for the folders that were left out. It is plain ASCII, which a shell, LaTeX and CSV all take as it is. */
const CUT = ".../";

/** A word with a slash in it, from where a path may start. An address such as `http://host/v1` is one word. */
const WORD = /(?<=^|[\s"'`,=([])(run:|llm:|file:\/\/)?([^\s"'`,=([]*\/[^\s"'`,]*)/g;

/** Matches up to the end of a user's own folder: this user's anywhere, as in `/scratch/alice`, and anyone's home. */
function userFolder(): RegExp {
  const own = literalPattern(basename(homedir()) || "root");
  return new RegExp(`^(?:.*/${own}|(?:.*?/Users|[./]*/home)/[^/]+)(?=/|[.:;)]*$)`);
}

/**
 * Cuts each absolute path in a text to its last `depth` names, for a record or a page: `/home/alice/models/bert`
 * becomes `.../bert`. A relative path that climbs to a user's folder is cut too. A user's folder is always shown as
 * `~`.
 */
export function withoutPaths(text: string, depth = 1): string {
  const folder = userFolder();
  // A name with a space in it would end the word.
  const joined = text.replace(/(?<=\/(?:Users|home)\/)(\p{Lu}\p{L}*(?: \p{Lu}\p{L}*)+)(?=\/)/gu, "user");
  return joined.replace(WORD, (word, scheme = "", path: string) => {
    const isAbsolute = /^\/+[^/*]+\/./.test(path) || (word === text && /^\/[^/*]/.test(path));
    if (!isAbsolute && !(/^(\/|\.\.\/)/.test(path) && folder.test(path))) return word;
    const names = path.replace(folder, "~").split("/").filter(Boolean).slice(-depth);
    return `${scheme === "file://" ? "" : scheme}${names[0].startsWith("~") ? "" : CUT}${names.join("/")}`;
  });
}

/** A model's name as part of a folder's. */
export function publicSlug(name: string): string {
  return slug(withoutPaths(name).replaceAll(CUT, ""));
}

const MOST_NAMES = 8;

/** `withoutPaths` of a name, with as many folders as tell it from its `peers`. Two detectors must never share a name. */
export function publicName(name: string, peers: Iterable<string>): string {
  let alike = [...new Set([name, ...peers])].sort();
  for (let depth = 1; depth <= MOST_NAMES; depth++) {
    const cut = withoutPaths(name, depth);
    alike = alike.filter((peer) => withoutPaths(peer, depth) === cut);
    if (alike.length === 1 || cut === name) return cut;
  }
  return `${withoutPaths(name)}#${alike.indexOf(name) + 1}`;
}

/** A command for a record or a page. A note is the user's own text, and stays as it is. */
export function publicCommand(words: readonly string[]): string[] {
  const pieces = words.map((word) => word.split(/(?<=^[^/]*=|,)(?=\/)|(?=,\/)/));
  return pieces.map((parts, at) =>
    words[at - 1] === "--note" ? words[at] : parts.map((part) => publicName(part, pieces.flat())).join(""),
  );
}

/** What to tell whoever would run a command from `publicCommand`. Empty where nothing was cut. */
export function cutPathsNote(words: readonly string[]): string {
  return words.some((word) => word.includes(CUT)) ? `Put the real folders in place of each "${CUT}".` : "";
}
