import type { Rewriting } from "../syntax/syntax.js";

/** Only types tell whether the key in `T{key: 1}` is a field or a variable. */
export const GO_REWRITING: Rewriting = {
  wrappers: [["", "\n"]],
  query: `
    (_ (short_var_declaration left: (expression_list (identifier) @local)) @after) @scope
    (_ (var_declaration (var_spec name: (identifier) @local)) @after) @scope
    (for_statement (for_clause initializer: (short_var_declaration left: (expression_list (identifier) @local)) @after)) @scope
    (for_statement (range_clause left: (expression_list (identifier) @local) ":=") body: (_) @scope)
    (_ (parameter_list (_ name: (identifier) @local)) body: (block) @scope)
    (function_declaration name: (identifier) @member)
    (keyed_element key: (literal_element (identifier) @pinned))
    [(type_identifier) (package_identifier)] @pinned
    (function_declaration name: (_) @fixed (#match? @fixed "^(main|init)$"))
    (method_declaration name: (_) @fixed (#match? @fixed "^(Error|String)$"))`,
  directive: /^\/\/(?:go:|export |line )/,
  comment: (text) => `// ${text}`,
  deadCode: (variable, value) => ["if false {", `\t${variable} := ${value}`, `\t_ = ${variable}`, "}"],
  needsOwnLine: true,
};
