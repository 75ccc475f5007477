/** A `#define`'s parameters, and its body with the lines that continue it. */
const DEFINITION = /^[ \t]*#[ \t]*define[ \t]+\w+(?:\(([^)]*)\))?((?:\\\r?\n|\/\*[\s\S]*?\*\/|.)*)/gm;

/** A word that is no member's name, and lies in no comment or string. */
const FREE_WORD = /\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?:(?<!\.)\.|(?<!-)->)\s*\w+|(\w+)/g;

/** The free names in the bodies of some code's macros. They refer to whatever has that name where the macro is used. */
export function wordsInMacros(code: string): Set<string> {
  return new Set(
    [...code.matchAll(DEFINITION)].flatMap(([, parameters = "", body]) => {
      const own: string[] = parameters.match(/\w+/g) ?? [];
      return [...body.matchAll(FREE_WORD)].flatMap(([, word]) => (word && !own.includes(word) ? word : []));
    }),
  );
}
