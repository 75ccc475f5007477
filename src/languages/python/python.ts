import { languageFrom } from "../syntax/language-from.js";
import { PYTHON_LEXICON } from "./lexicon.js";
import { PYTHON_REWRITING } from "./rewriting.js";

export const python = languageFrom({
  name: "python",
  title: "Python",
  extension: "py",
  aliases: /^(?:python|py) ?[\d.]*$/,
  fileName: /\.pyw?$/i,
  keywords: `False None True and as assert async await break class continue def del elif else except finally for from
    global if import in is lambda nonlocal not or pass raise return try while with yield`,
  counterparts: {
    elif: "if",
    raise: "goto",
    except: "case",
    and: "&&",
    or: "||",
    not: "!",
    is: "==",
    "//": "/",
    len: "sizeof",
  },
  lexicon: PYTHON_LEXICON,
  nodes: {
    functions: ["function_definition", "lambda"],
    classes: ["class_definition"],
    holders: { assignment: "left" },
    wrappers: ["decorated_definition"],
  },
  patterns: {
    functionName: /(?:^| )def (\S+)|^(\S+) = lambda /,
    needsNoBraces: /^(?!(?:async |@ .*)?def )(?!@ [^;]* ;$).*[^:]$|: /,
    declaration: /[;{}] § [=:] |\b(?:for|as) (?:\w+ , )*§ |\bdef \S+ \( (?:[^()]*[,*] )?§ /,
    logger: /^(?:self\.)?_*log(?:ger|ging)?\.(?:debug|info|warn(?:ing)?|error|exception|critical|log)$/i,
  },
  rewriting: PYTHON_REWRITING,
});
