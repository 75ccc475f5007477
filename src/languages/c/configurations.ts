import { Lexer } from "./lexer.js";

export interface Token {
  text: string;
  start: number;
  end: number;
  isWord: boolean;
  firstOnLine: boolean;
  /** The innermost `#if` branch that holds it. */
  branch: Branch;
}

interface Branch {
  parent: Branch | null;
  /** The branches of its `#if`, itself included. A branch under `#if 0` has none. */
  siblings: Branch[];
  /** It holds code that no configuration has included yet. */
  unseen: boolean;
  /** It is part of the current configuration. */
  chosen: boolean;
}

/** A preprocessor line. */
interface Directive {
  /** Its tokens, from the `#`. */
  words: string[];
  start: number;
  end: number;
}

const NEVER = /^\(?(?:0|false)\)?$/;

/** A file's code, without comments or preprocessor lines. */
export class Preprocessed {
  readonly tokens: Token[] = [];
  /** The `#define` and `#include` lines, but none under `#if 0`. */
  readonly directives: Directive[] = [];
  /** Where a comment starts that the file ends inside. */
  openComment: number | null = null;
  private readonly root: Branch = { parent: null, siblings: [], unseen: true, chosen: true };
  /** The branches that are not under `#if 0`, each after its parent. */
  private readonly branches: Branch[] = [];

  constructor(source: string) {
    const open: { branch: Branch; siblings: Branch[] }[] = [];
    let directive: Directive | undefined;
    let branch = this.root;
    for (const lexer = new Lexer(source); lexer.next(); ) {
      const { kind, start, end, firstOnLine, inDirective } = lexer;
      if (kind === "comment" && !lexer.closed) this.openComment = start;
      if (kind === "comment") continue;
      if (firstOnLine && directive) {
        this.follow(directive.words, open);
        directive = undefined;
        branch = open.at(-1)?.branch ?? this.root;
      }
      if (inDirective) {
        directive ??= { words: [], start, end };
        directive.end = end;
        const isName = directive.words.push(lexer.text()) === 2;
        if (isName && /^(?:define|include)$/.test(lexer.text()) && isLive(branch)) this.directives.push(directive);
      } else {
        this.tokens.push({ text: lexer.text(), start, end, isWord: kind === "identifier", firstOnLine, branch });
        branch.unseen = true;
      }
    }
  }

  private follow([, name = "", ...condition]: string[], open: { branch: Branch; siblings: Branch[] }[]): void {
    const closed = /^(?:elif\w*|else|endif)$/.test(name) ? open.pop() : undefined;
    const siblings = /^if(?:n?def)?$/.test(name) ? [] : name !== "endif" && closed?.siblings;
    if (!siblings) return;
    const branch = { parent: open.at(-1)?.branch ?? this.root, siblings, unseen: false, chosen: false };
    open.push({ branch, siblings });
    const isDead = NEVER.test(condition.join("")) || !isLive(branch.parent);
    if (isDead) branch.siblings = [];
    else {
      siblings.push(branch);
      this.branches.push(branch);
    }
  }

  /**
   * The code under one branch of each `#if`, as a compiler would see it: first under the first branches, then under
   * others until all have been seen. Branches often open the same brace twice, so they cannot be read together.
   */
  *configurations(): Generator<Token[]> {
    while (this.root.unseen) {
      this.spreadUnseen();
      for (const branch of this.branches) {
        const { parent, siblings } = branch;
        if (branch !== siblings[0] || !parent?.chosen) continue;
        (siblings.find(({ unseen }) => unseen) ?? branch).chosen = true;
      }
      yield this.tokens.filter(({ branch }) => branch.chosen);
      this.root.unseen = false;
      for (const branch of this.branches) if (branch.chosen) [branch.chosen, branch.unseen] = [false, false];
      this.spreadUnseen();
    }
  }

  private spreadUnseen(): void {
    for (const { parent, unseen } of this.branches.toReversed()) if (parent && unseen) parent.unseen = true;
  }
}

/** False under `#if 0`. */
export function isLive({ parent, siblings }: Branch): boolean {
  return parent === null || siblings.length > 0;
}
