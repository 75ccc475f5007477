import type { Rewriting } from "../syntax/syntax.js";

/** Renaming would change the meaning of a shorthand property or a JSX tag, and the `name` of a function. */
export const JAVASCRIPT_REWRITING: Rewriting = {
  wrappers: [
    ["", ""],
    ["class W extends V {\n", "\n}"],
    ["({\n", "\n})"],
  ],
  query: `
    (_ (lexical_declaration (variable_declarator name: (identifier) @local))) @scope
    (variable_declaration (variable_declarator name: (identifier) @local))
    (formal_parameters [(identifier) @local (assignment_pattern left: (identifier) @local)])
    (arrow_function parameter: (identifier) @local)
    (for_in_statement kind: _ left: (identifier) @local body: (_) @scope)
    (catch_clause parameter: (identifier) @local body: (_) @scope)
    [(shorthand_property_identifier) (shorthand_property_identifier_pattern) (class_static_block)] @pinned
    (jsx_opening_element name: (_) @pinned)
    (jsx_self_closing_element name: (_) @pinned)
    (variable_declarator name: (identifier) @pinned value: [(function_expression) (arrow_function) (class)])
    (function_declaration name: (identifier) @pinned)
    (class_declaration name: (identifier) @pinned)
    ((identifier) @pinned (#eq? @pinned "arguments"))
    ((identifier) @reflection (#eq? @reflection "eval"))
    (with_statement) @reflection
    (method_definition name: (_) @fixed (#match? @fixed "^(constructor|toString|toJSON|valueOf|then|next)$"))
    (expression_statement (string)) @opening`,
  comment: (text) => `/* ${text} */`,
  deadCode: (variable, value) => ["if (false) {", `\tvar ${variable} = ${value};`, "}"],
};
