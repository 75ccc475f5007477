import { tagName } from "../languages/c/declarations.js";
import { type Reference, takesArguments } from "../languages/c/references.js";
import { best, byPath, Includes, nearness } from "./includes.js";
import { type Definition, type IndexedFile, type SourceIndex, textOf } from "./source-index.js";

/** Where a name is used. */
export interface Site {
  file: IndexedFile;
  /** The classes and namespaces of the function that uses it, outermost first. */
  scopes: string[];
  /** The names in that function, among which the class of an object may be. */
  names: ReadonlySet<string>;
}

export interface Resolved {
  /** Several where a file has overloads or the branches of an `#if`, or where a macro and a function share the name. */
  found: Definition[];
  /** Several files or classes define it, and no rule picks one. */
  isAmbiguous: boolean;
}

export const scopesOf = ({ name }: Definition) => name.split("::").slice(0, -1);

/** Finds what a name stands for, by the rules of C and C++ as far as they go without a build and without types. */
export class Resolver {
  private readonly includes: Includes;

  constructor(private readonly index: SourceIndex) {
    this.includes = new Includes(index);
  }

  resolve(reference: Reference, site: Site): Resolved {
    const { name, form, isCall } = reference;
    const named = this.index.defining.get(name);
    const macros = named.filter((macro) => macro.kind === "macro" && (isCall || !takesArguments(textOf(macro))));
    const macro = this.nearest(macros, reference, site);
    const ordinary = form === "tag" ? [] : this.inScope(named, reference, site);
    let other = this.nearest(ordinary, reference, site);
    // In C++ a tag needs no `struct` before it.
    const mayBeTag = form === "tag" || (form !== "member" && !site.file.path.endsWith(".c"));
    if (other.found.length === 0 && mayBeTag && reference.scope !== "std") {
      const tag = this.nearest(this.index.defining.get(tagName(name)), reference, site);
      if (tag.found.length > 0) other = tag;
    }
    return { found: [...macro.found, ...other.found], isAmbiguous: other.isAmbiguous };
  }

  /** A function that is only named, as a callback is, is no callee. */
  private inScope(named: readonly Definition[], { form, scope, isCall }: Reference, site: Site): Definition[] {
    const rankOf = (definition: Definition): number => {
      if (definition.kind !== "function")
        return definition.kind === "macro" || form === "member" || scope === "std" ? 0 : 1;
      const owner = scopesOf(definition).at(-1);
      if (!isCall) return 0;
      if (form === "qualified") return (owner ?? "") === scope ? 2 : 0;
      if (owner === undefined) return form === "plain" ? 1 : 0;
      if (form === "plain" && site.scopes.includes(owner)) return 2 + site.scopes.indexOf(owner);
      const seen = this.includes.seenBy(site.file);
      const isClassSeen = this.index.defining.get(tagName(owner)).some(({ file }) => seen.has(file));
      // An inherited method, or one that `using namespace` brought in.
      if (form === "plain")
        return (isClassSeen ? site.scopes.length > 0 : this.isDeclared(definition.keys[0], site)) ? 0.5 : 0;
      return isClassSeen ? 1 + Number(site.names.has(owner)) : 0;
    };
    return best(
      named.filter((definition) => rankOf(definition) > 0),
      rankOf,
    );
  }

  /** The first of these that defines it: the file, what it includes, what its includers do, and any file that exports it. */
  private nearest(candidates: readonly Definition[], { name, isCall }: Reference, site: Site): Resolved {
    const places: ((definition: Definition) => boolean)[] = [
      ({ file }) => file === site.file,
      ({ file }) => this.includes.seenBy(site.file).has(file),
      ({ file }) => this.includes.seenAround(site.file).has(file),
      ({ file, isStatic, kind }) =>
        !isStatic &&
        (site.file.isTest || !file.isTest) &&
        ((isCall && kind === "function") || this.isDeclared(name, site)),
    ];
    const place = places.find((holds) => candidates.some(holds));
    if (!place) return { found: [], isAmbiguous: false };
    const near = best(candidates.filter(place), ({ file }) => nearness(file, site.file));
    const [first] = near.sort((a, b) => byPath(a.file, b.file));
    // Headers often repeat a macro or a type, but a program links only one function of a name.
    const isRival = (other: Definition) =>
      !other.isStatic && (other.file !== first.file || scopesOf(other).at(-1) !== scopesOf(first).at(-1));
    const isAmbiguous = near.some(isRival);
    return { found: isAmbiguous ? [] : near.filter(({ file }) => file === first.file), isAmbiguous };
  }

  private isDeclared(name: string, { file }: Site): boolean {
    return [...this.includes.seenBy(file)].some(({ declared }) => declared.has(name));
  }
}
