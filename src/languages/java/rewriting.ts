import type { Rewriting } from "../syntax/syntax.js";

/** An inner class may inherit a field of a variable's name, and a record or an annotation may bind a parameter by its. */
export const JAVA_REWRITING: Rewriting = {
  wrappers: [["class W {\n", "\n}"]],
  query: `
    (_ (local_variable_declaration (variable_declarator name: (identifier) @local) @after)) @scope
    (method_declaration (formal_parameters (formal_parameter name: (identifier) @local)))
    (enhanced_for_statement name: (identifier) @local body: (_) @scope)
    (catch_clause (catch_formal_parameter name: (identifier) @local) body: (_) @scope)
    (try_with_resources_statement (resource_specification (resource name: (identifier) @local)) body: (_) @scope)
    (lambda_expression parameters: [(identifier) @local (inferred_parameters (identifier) @local)])
    (method_declaration name: (identifier) @member)
    (method_invocation name: (identifier) @member)
    (field_access field: (identifier) @member)
    (method_reference "::" (identifier) @member)
    (element_value_pair key: (identifier) @member)
    (annotation name: (_) @pinned)
    (marker_annotation name: (_) @pinned)
    (formal_parameter (modifiers [(annotation) (marker_annotation)]) name: (identifier) @pinned)
    (labeled_statement (identifier) @pinned)
    [(class_body) (enum_body) (interface_body) (record_declaration) (switch_label) (type_identifier)] @pinned
    (constructor_declaration name: (_) @fixed)
    (compact_constructor_declaration name: (_) @fixed)
    (method_declaration (modifiers (marker_annotation name: (_) @mark)) name: (_) @fixed (#eq? @mark "Override"))
    (method_declaration name: (_) @fixed
      (#match? @fixed "^(main|equals|hashCode|toString|clone|finalize|(read|write)(Object|Resolve|Replace))$"))
    (explicit_constructor_invocation) @opening`,
  // The compiler reads a Unicode escape before all else, so one may end the comment.
  directive: /\\u+00(?:0[ad]|2[af])/i,
  comment: (text) => `/* ${text} */`,
  deadCode: (variable, value) => ["if (false) {", `\tint ${variable} = ${value};`, "}"],
};
