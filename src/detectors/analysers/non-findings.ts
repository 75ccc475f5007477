/** What a tool reports in the form of a finding, though it says nothing against the code. */
type NonFinding = "parse-fault" | "remark";

/** Cppcheck's ids for code that it did not read, or not under every `#if`. */
const CPPCHECK_FAULTS =
  /^(unknownMacro|internalAstError|(premium-)?internalError|instantiationError|cppcheck(Error|Limit)|preprocessorErrorDirective|includeNestedTooDeeply|missingFile|unhandledChar|noValidConfiguration|toomanyconfigs)$/;

/** Ids of parse errors: first in any tool's spelling, then those of GCC, clang-tidy, Pylint, Ruff and MSVC. */
const OTHER_FAULTS = [
  /^(syntax|pars(e|er|ing)|compil(e|er|ation))[-_ ]?error$/i,
  /^((fatal )?error|clang-diagnostic-error|E0001|E999|invalid-syntax|C[123]\d{3})$/,
];

/** Cppcheck's ids for notes on its own set-up. */
const SET_UP_NOTES =
  /^(missingInclude(System)?|checkersReport|unmatchedSuppression|purgedConfiguration|ConfigurationNotChecked|checkLibrary\w+|checkLevelNormal|normalCheckLevel\w+|valueFlow\w+|templateRecursion|class_X_Y)$/;

/** A compiler's findings are its warnings. Its errors are parse faults, and its notes explain other results. */
export const COMPILER = /^(clang|GNU .*|gcc)$/i;

export function nonFinding(tool: string, rule: string, level: string): NonFinding | null {
  if (SET_UP_NOTES.test(rule)) return "remark";
  if ([CPPCHECK_FAULTS, ...OTHER_FAULTS].some((ids) => ids.test(rule))) return "parse-fault";
  // GCC's `-Werror` turns a warning into an error, and keeps the warning's flag as its id.
  if (!COMPILER.test(tool) || level === "warning" || rule.startsWith("-W")) return null;
  // Clang's analyser names its checkers as in `core.NullDereference`.
  if (rule.includes(".")) return null;
  return level === "error" ? "parse-fault" : "remark";
}
