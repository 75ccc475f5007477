/** What a list, a table, an advisory or a commit's message says of one fix. */
export interface Fix {
  /** A hash, its start or another revision. Null where the entry names none. */
  revision: string | null;
  /** The entry, as the account shows it. */
  given: string;
  cve: string[];
  cwe: string[];
  /** The advisory's text, which may name functions and files. */
  description: string;
  withdrawn?: boolean;
  /**
   * How an OSV advisory names it: as its fix, by a link that says no more, or only as the end of a range of affected
   * commits. Databases often put a release there, or the first commit that was tested after the fix.
   */
  namedAs?: "fix" | "link" | "range-end";
  /** The commits that its advisory links. */
  links?: string[];
  /** The start of the `fixed_range` that it ends. */
  fixedSince?: string;
}

export function cvesIn(text: string): string[] {
  return [...new Set(text.toUpperCase().match(/\bCVE-\d{4}-\d{4,}/g))];
}

/** GitHub, GitLab and Bitbucket; git.kernel.org's short links; Gitiles; cgit and gitweb. A link to a file is none. */
const COMMIT_LINK =
  /(?:\/commits?\/|\/stable\/c\/|\/\+\/|\b(?:commit(?:diff)?|patch)\b.*[?;&](?:id|h)=)([0-9a-f]{7,64})(?!\w|\/\w)/i;

export function commitInLink(link: string): string | null {
  return COMMIT_LINK.exec(link)?.[1].toLowerCase() ?? null;
}
