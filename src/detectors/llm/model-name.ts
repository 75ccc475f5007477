/** Words that say how a model is tuned, packed or sold, and not which one it is. */
const PACKAGING = /^(latest|chat|instruct|it|preview|free|gguf|mlx|awq|gptq|i?q\d\w*|b?fp?\d+)$/;
/** A date, a revision or a size, which a short name leaves open. */
const DETAIL = /^(\d{2,}|[\d.]+[bm])$/;

/** Without the owner or the folder before it, and without the number that LM Studio gives a second copy. */
function wordsOf(name: string): string[] {
  const own = name.toLowerCase().replace(/^.*[/\\]|:\d$/g, "");
  return own.split(/[-:@ ]|\.(?!\d)|(?<!q\d\w*)_/).filter((word) => !PACKAGING.test(word));
}

/**
 * Whether `served` is the full name of the model `named`, as `gpt-4o-2024-08-06` is of `gpt-4o`, and `gpt-4o-mini` is
 * not. A name with no number in it, such as `gemini-flash-latest`, stands for any version.
 */
export function isFullNameOf(named: string, served: string): boolean {
  const [asked, given] = [named, served].map(wordsOf);
  const added = given.filter((word) => !asked.includes(word));
  if (asked.length === 0) return named === served;
  if (!asked.every((word) => given.includes(word))) return false;
  return !/\d/.test(asked.join()) || added.every((word) => DETAIL.test(word));
}

/** Whether two names that a server gave differ in a date at most. */
export function areOneModel(...names: [string, string]): boolean {
  const [a, b] = names.map((name) => wordsOf(name).filter((word) => !/^\d{2,}$/.test(word)));
  return a.sort().join() === b.sort().join();
}
