import { functionsOf } from "../grammar.js";
import type { Language } from "../language.js";
import { describeBreak, functionName, idiomsOf } from "./idioms.js";
import { compactText, ListReader, lex } from "./lex.js";
import { outline } from "./outline.js";
import { rewritesOf } from "./rewrites.js";
import type { Syntax } from "./syntax.js";

/** The lexer reads fragments, which need not parse. The grammar reads whole files. */
export function languageFrom(syntax: Syntax): Language {
  const { name, title, extension, aliases, fileName, lexicon, nodes, patterns } = syntax;
  return {
    name,
    title,
    extension,
    aliases,
    fileName,
    keywords: new Set(syntax.keywords.split(/\s+/)),
    counterparts: new Map(Object.entries(syntax.counterparts)),
    lexer: (source) => new ListReader(source, lex(source, lexicon)),
    functionName: (source) => functionName(lex(source, lexicon), patterns),
    findFunctions: (source) =>
      functionsOf(source, name, (parser) => parser.parse(source, (root) => outline(root, nodes, parser))),
    compact: (source) => compactText(lex(source, lexicon)),
    describeBreak: (source) => describeBreak(lex(source, lexicon), patterns),
    idioms: idiomsOf(patterns),
    rewrites: rewritesOf(syntax),
  };
}
