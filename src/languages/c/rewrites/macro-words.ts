/** A `#define`'s parameters, and its body with the lines that continue it. */
const DEFINITION = /^[ \t]*#[ \t]*define[ \t]+\w+(?:\(([^)]*)\))?((?:\\\r?\n|\/\*[\s\S]*?\*\/|.)*)/gm;

/** A word that is no member's name, and lies in no comment or string. */
const FREE_WORD = /\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?:(?<!\.)\.|(?<!-)->)\s*\w+|(\w+)/g;

/** The words that the macros in some code take from wherever they are used: all but their own parameters. */
export function wordsInMacros(code: string): Set<string> {
  return new Set(
    [...code.matchAll(DEFINITION)].flatMap(([, parameters = "", body]) => {
      const own: string[] = parameters.match(/\w+/g) ?? [];
      return [...body.matchAll(FREE_WORD)].flatMap(([, word]) => (word && !own.includes(word) ? word : []));
    }),
  );
}
