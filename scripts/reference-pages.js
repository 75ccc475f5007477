// The generated pages of docs/reference/: the flags, from the command line, and the JSON keys, from dist/schema.json.
// `npm run build && npx vitest run test/docs --update` writes them.
import { groupBy } from "../src/support/group-by.js";

const code = (text) => `\`${text}\``;
const commandsOf = (uses) => uses.map((use) => use.command).join(", ");
const DEFAULT = / \(default: (.*)\)$/;

const FLAGS_OPENING = `# Flags

This page is generated from the commands. Each flag stands under the commands that take it, the most widely shared first.
\`vulnassay COMMAND --help\` lists one command's flags, with examples.`;

/** One flag with one meaning, and its default in each command where those differ. */
function flagLine(uses) {
  const [{ option, meaning }] = uses;
  const choices = option.argChoices ? `: ${option.argChoices.join(", ")}` : "";
  const defaults = [...groupBy(uses, (use) => use.byDefault)].flatMap(([value, some], place) => {
    if (!value) return [];
    return place === 0 ? value : `in ${commandsOf(some)}: ${value}`;
  });
  const text = `${meaning}${choices}${defaults.length > 0 ? ` (default: ${defaults.join("; ")})` : ""}`;
  return `- ${code(option.flags.replace(",…", ""))}: ${text.replace(/[*<]/g, "\\$&")}`;
}

/** `commands` are commander's. A flag that means the same in several of them is listed once. */
export function flagsPage(commands) {
  const uses = commands.flatMap((command) =>
    command.options
      .filter((option) => !option.hidden)
      .map((option) => ({
        command: command.name(),
        option,
        meaning: option.description.replace(DEFAULT, ""),
        byDefault: option.description.match(DEFAULT)?.[1],
      })),
  );
  const flags = [...groupBy(uses, ({ option, meaning }) => `${option.long} ${meaning}`).values()];
  const sections = [...groupBy(flags, commandsOf)]
    .sort(([, [a]], [, [b]]) => b.length - a.length)
    .map(([heading, some]) => `## ${heading}\n\n${some.map(flagLine).join("\n")}`);
  return `${[FLAGS_OPENING, ...sections].join("\n\n")}\n`;
}

const KEYS_OPENING = `# JSON keys

This page is generated from \`vulnassay/schema.json\`, which also has the keys' types, their descriptions and the deeper
levels. It lists the keys of each [library function](library.md)'s result. A command's \`--json\` prints its
result without the bulkiest keys. [Files](files.md) and each command's page explain those that need it.`;

/** These give objects to pass to other functions, and no command prints them. */
const GIVES_INPUT = /^(load|read|sample|fit)/;
/** An object is listed at the first place that holds it, so these functions and keys come before the others. */
const FIRST = ["metrics", "evaluate", "detectors", "reportStudy", "planStudy"];
const inOrder = (names) => [...new Set([...FIRST.filter((name) => names.includes(name)), ...names])];
/** A smaller object is left to the schema. */
const FEWEST_KEYS = 7;

/** `definitions` are the `$defs` of the schema. An object that has all of an earlier one's keys lists only the rest. */
export function keysPage(definitions) {
  const listed = [];

  function objectsIn(schema) {
    if (schema.$ref) return [definitions[schema.$ref.split("/").at(-1)]];
    return (schema.anyOf ?? [schema.items ?? []].flat()).flatMap(objectsIn);
  }

  function linesOf(path, { properties }, depth) {
    const keys = Object.keys(properties).sort();
    const held = listed.filter((earlier) => earlier.keys.every((key) => keys.includes(key)));
    const base = held.sort((a, b) => b.keys.length - a.keys.length)[0];
    const own = keys.filter((key) => !base?.keys.includes(key));
    if (depth > 0 && (keys.length < FEWEST_KEYS || own.length === 0)) return [];
    if (keys.length >= FEWEST_KEYS) listed.push({ path, keys });
    const names = [...(base ? [`those of **${base.path}**`] : []), ...own.map(code)].join(", ");
    const inner =
      depth > 1 ? [] : inOrder(own).flatMap((key) => objectsIn(properties[key]).map((object) => ({ key, object })));
    return [
      `- **${path}**: ${names}`,
      ...inner.flatMap(({ key, object }) => linesOf(`${path}.${key}`, object, depth + 1)),
    ];
  }

  const functions = Object.keys(definitions).flatMap((name) => name.match(/^(.*)\.result$/)?.[1] ?? []);
  const sections = inOrder(functions)
    .filter((name) => !GIVES_INPUT.test(name))
    .flatMap((name) => {
      // Where a result has several forms, the smallest is what they all have.
      const size = (object) => Object.keys(object.properties).length;
      const [object] = objectsIn(definitions[`${name}.result`]).sort((a, b) => size(a) - size(b));
      return object ? linesOf(name, object, 0) : [];
    });
  return `${KEYS_OPENING}\n\n${sections.join("\n")}\n`;
}
