import type { Language } from "../language.js";
import { compact } from "./compact.js";
import { describeBreak } from "./describe-break.js";
import { findFunctions } from "./find-functions.js";
import { functionName } from "./function-name.js";
import { C_IDIOMS } from "./idioms.js";
import { KEYWORDS, Lexer } from "./lexer.js";
import { C_REWRITES } from "./rewrites/rewrites.js";

/** C and C++ are read as one language. */
export const c: Language = {
  name: "c",
  title: "C or C++",
  extension: "c",
  aliases: /^(?:c ?[/_,-]? ?c(?:pp|\+\+)|c(?:\+\+)?\d\d|unknown)$/,
  fileName: /\.(?:[ch]|cc|hh|[chit]pp|[chit]xx|[ch]\+\+|cppm|inl|tcc|cuh?|ino)$/i,
  keywords: KEYWORDS,
  counterparts: new Map(),
  lexer: (source) => new Lexer(source),
  functionName,
  findFunctions,
  compact,
  describeBreak,
  idioms: C_IDIOMS,
  rewrites: C_REWRITES,
};
