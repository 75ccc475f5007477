import type { Language } from "../language.js";
import { compact } from "./compact.js";
import { findFunctions } from "./find-functions.js";

/** C and C++ are read as one language. */
export const c: Language = {
  name: "c",
  fileName: /\.(?:[ch]|cc|hh|[chit]pp|[chit]xx|[ch]\+\+|cppm|inl|tcc|cuh?|ino)$/i,
  findFunctions,
  compact,
};
