import { languageFrom } from "../syntax/language-from.js";
import { SLASH_COMMENTS } from "../syntax/lex.js";
import { JAVA_REWRITING } from "./rewriting.js";

export const java = languageFrom({
  name: "java",
  title: "Java",
  extension: "java",
  aliases: /^java ?\d+$/,
  fileName: /\.java$/i,
  keywords: `abstract assert boolean break byte case catch char class const continue default do double else enum extends
    false final finally float for goto if implements import instanceof int interface long native new null package
    private protected public return short static strictfp super switch synchronized this throw throws transient true
    try void volatile while`,
  counterparts: { throw: "goto", catch: "case", byte: "char", ">>>": ">>", ">>>=": ">>=", arraycopy: "memcpy" },
  lexicon: {
    delimiters: [
      ...SLASH_COMMENTS,
      { kind: "string", open: '"""', close: '"""', multiline: true },
      { kind: "string", open: '"', close: '"' },
      { kind: "character", open: "'", close: "'" },
    ],
    operators: "-> :: ... ++ -- << >> >>> <= >= == != && || += -= *= /= %= &= |= ^= <<= >>= >>>=",
  },
  nodes: {
    functions: [
      "method_declaration",
      "constructor_declaration",
      "compact_constructor_declaration",
      "lambda_expression",
    ],
    classes: ["class_declaration", "interface_declaration", "enum_declaration", "record_declaration", "enum_constant"],
    holders: { variable_declarator: "name" },
  },
  patterns: {
    functionName: /^(\S+) = |(?:^| )(?<!@ (?:\S+ \. )*)([^\s@]+) \( \)(?! ->)/,
    needsNoBraces: / -> /,
    declaration:
      /(?:(?<![\w$])(?!(?:return|throw|case|else|new|assert|instanceof) )[\w$]+|\w >+|\[ \]|\.\.\.) § [=;,):] /,
    logger:
      /^(?:(?:this\.)?_?log(?:ger)?\.(?:trace|debug|info|warn(?:ing)?|error|severe|fine|log|[deivw])|System\.err\.print(?:ln|f)?)$/i,
  },
  rewriting: JAVA_REWRITING,
});
