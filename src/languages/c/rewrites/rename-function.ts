import { applyEdits, type Rewrite } from "../../rewrite.js";
import { isQualified } from "./scopes.js";
import { parseFunction } from "./statements.js";

const ONLY_IN_CPP = /^(?:::|template|override|this|auto|nullptr)$/;

/** Renames the function and its calls of itself, as though its callers and declarations were renamed too. */
export const renameFunction: Rewrite = {
  name: "rename-function",
  apply(func, choices) {
    const parsed = parseFunction(func);
    if (!parsed || parsed.name === null) return null;
    const { tokens, text, name, body, directiveWords, declarations } = parsed;
    const old = text(name);
    // The language fixes these names. A constructor is the one function in C++ with no type before its name.
    const isConstructor = text(name - 1) === "::" ? text(name - 2) === old || text(name - 2) === ">" : false;
    const initialises = tokens.slice(name, body).some((token) => token.text === ":");
    if (old === "main" || text(name - 1) === "~" || text(name - 1) === "explicit" || isConstructor || initialises) {
      return func;
    }
    const mentions = [...tokens.keys()].filter((at) => at !== name && text(at) === old);
    // In C++ the same name may be an overload's or a base class's.
    const mayBeAnother =
      declarations.some((declaration) => text(declaration.name) === old) ||
      tokens.some((token) => ONLY_IN_CPP.test(token.text));
    if (directiveWords.has(old) || (mentions.length > 0 && mayBeAnother)) return null;
    const [fresh] = choices.freshNames([old]).values();
    const renamed = [name, ...mentions.filter((at) => !isQualified(parsed, at))];
    return applyEdits(
      func,
      renamed.map((at) => ({ start: tokens[at].start, end: tokens[at].end, text: fresh })),
    );
  },
};
