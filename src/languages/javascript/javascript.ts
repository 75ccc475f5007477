import { languageFrom } from "../syntax/language-from.js";
import { JAVASCRIPT_LEXICON } from "./lexicon.js";
import { JAVASCRIPT_REWRITING } from "./rewriting.js";

export const javascript = languageFrom({
  name: "javascript",
  title: "JavaScript",
  extension: "js",
  aliases: /^(?:node(?:js)?|ecmascript|es\d+)$/,
  fileName: /\.(?:[cm]?js|jsx)$/i,
  keywords: `async await break case catch class const continue debugger default delete do else export extends false
    finally for function if import in instanceof let new null of return static super switch this throw true try typeof
    var void while with yield`,
  counterparts: { throw: "goto", catch: "case", "===": "==", "!==": "!=", "?.": ".", "??": "||", ">>>": ">>" },
  lexicon: JAVASCRIPT_LEXICON,
  nodes: {
    functions: [
      ...["function_declaration", "generator_function_declaration", "function_expression", "generator_function"],
      ...["arrow_function", "method_definition"],
    ],
    classes: ["class_declaration", "class", "object"],
    holders: { variable_declarator: "name", assignment_expression: "left", pair: "key", field_definition: "property" },
    listsClosures: true,
  },
  patterns: {
    functionName: /^(?:[\w$]+ )*?(?:[\w$]+ \. )*([\w$]+) [=:] |(?:^| )(?!(?:function|async) )([\p{L}\d_$]+) \( \)$/u,
    needsNoBraces: /=> ./,
    declaration:
      /\b(?:var|let|const) § |\bcatch \( § |(?:\bfunction (?:\* )?|^(?:async )?)(?:\S+ )?\( (?:[^()]*, )?§ [,)=]|§ (?:, [\w$]+ )*(?:\) )?=> /,
    logger: /^(?:this\.)?_?(?:console|log|logger)\.(?:log|trace|debug|info|warn|error)$|^debug$/i,
  },
  rewriting: JAVASCRIPT_REWRITING,
});
