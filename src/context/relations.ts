import { type Reference, referencesIn, takesArguments } from "../languages/c/references.js";
import { remembered } from "../support/group-by.js";
import { Resolver, scopesOf } from "./resolve-names.js";
import { type Definition, type SourceIndex, textOf } from "./source-index.js";

export interface Uses {
  /** What its own text names. */
  named: Set<Definition>;
  /** What those names stand for in turn: all that its macros use, and the type behind a typedef. */
  implied: Set<Definition>;
  /** The names in its own text, by what became of them. */
  names: { resolved: number; ambiguous: number; unknown: number };
}

/** They follow from a definition's text, so they outlast a revision. */
const knownReferences = new WeakMap<Definition, Reference[]>();
const referencesOf = (definition: Definition) =>
  remembered(knownReferences, definition, () => referencesIn(textOf(definition), definition));

const isShorthand = (definition: Definition) =>
  definition.kind === "macro" || (definition.kind === "type" && !textOf(definition).includes("{"));

/** Who uses what, in the revision that the index holds now. Make a new one whenever the index changes. */
export class Relations {
  private readonly resolver: Resolver;
  private readonly uses = new Map<Definition, Uses>();

  constructor(readonly index: SourceIndex) {
    this.resolver = new Resolver(index);
  }

  usesOf(user: Definition): Uses {
    return remembered(this.uses, user, () => this.findUses(user));
  }

  private findUses(user: Definition): Uses {
    const own = referencesOf(user);
    const site = { file: user.file, scopes: scopesOf(user), names: new Set(own.map(({ name }) => name)) };
    const uses: Uses = { named: new Set(), implied: new Set(), names: { resolved: 0, ambiguous: 0, unknown: 0 } };
    // Each reference with the definition that holds it. The list grows as macros are expanded.
    const pending = own.map((reference) => ({ reference, holder: user }));
    const expanded = new Set<Reference>();
    for (const { reference, holder } of pending) {
      const { found, isAmbiguous } = this.resolver.resolve(reference, site);
      if (holder === user && (reference.form !== "member" || found.length > 0 || isAmbiguous))
        uses.names[found.length > 0 ? "resolved" : isAmbiguous ? "ambiguous" : "unknown"]++;
      for (const definition of found) {
        // A type's other names are those of its members.
        if (holder.kind === "type" && definition.kind !== "type" && definition.kind !== "macro") continue;
        if (holder === user) uses.named.add(definition);
        else if (!uses.named.has(definition)) uses.implied.add(definition);
        if (!isShorthand(definition)) continue;
        const inner = referencesOf(definition);
        // After `#define alias name`, `alias(…)` calls `name`.
        const passesCall = reference.isCall && definition.kind === "macro" && !takesArguments(textOf(definition));
        for (const next of inner.filter((next) => !expanded.has(next))) {
          expanded.add(next);
          pending.push({
            reference: passesCall && next === inner.at(-1) ? { ...next, isCall: true } : next,
            holder: definition,
          });
        }
      }
    }
    return uses;
  }

  /**
   * The functions that call it, by its name or through a macro, and have at most `longest` characters. A test is a caller
   * only of other tests.
   */
  callersOf(callee: Definition, longest = Infinity): Definition[] {
    const names = new Set(callee.keys);
    const candidates = new Set<Definition>();
    for (const name of names) {
      for (const file of this.index.mentioning(name)) {
        if (file.isTest && !callee.file.isTest) continue;
        for (const user of file.definitions) {
          const isSought = user.kind === "macro" || (user.kind === "function" && user.end - user.start <= longest);
          if (!isSought || !textOf(user).includes(name)) continue;
          if (!referencesOf(user).some((reference) => reference.name === name)) continue;
          if (user.kind === "macro") names.add(user.name);
          else candidates.add(user);
        }
      }
    }
    return [...candidates].filter(
      (user) => this.usesOf(user).named.has(callee) || this.usesOf(user).implied.has(callee),
    );
  }
}
