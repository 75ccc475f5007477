import type { Rewriting } from "../syntax/syntax.js";

/** Parameters keep their names, since a caller may pass any by keyword. */
export const PYTHON_REWRITING: Rewriting = {
  wrappers: [["", ""]],
  query: `
    (assignment left: [(identifier) @local (pattern_list (identifier) @local) (tuple_pattern (identifier) @local)])
    (for_statement left: [(identifier) @local (pattern_list (identifier) @local) (tuple_pattern (identifier) @local)])
    (as_pattern_target (identifier) @local)
    (attribute attribute: (identifier) @member)
    (keyword_argument name: (identifier) @member)
    (function_definition name: (identifier) @pinned)
    (interpolation "=") @pinned
    [(parameters) (lambda_parameters) (class_definition) (global_statement) (nonlocal_statement) (case_pattern)
      (import_statement) (import_from_statement)] @pinned
    ((identifier) @reflection (#match? @reflection "^(locals|vars|dir|eval|exec|f_locals|_getframe|currentframe)$"))
    (exec_statement) @reflection
    (function_definition name: (_) @fixed (#match? @fixed "^__.*__$"))
    (block . (expression_statement [(string) (concatenated_string)]) @opening)`,
  comment: (text) => `# ${text}`,
  deadCode: (variable, value) => ["if False:", `\t${variable} = ${value}`],
  needsOwnLine: true,
};
