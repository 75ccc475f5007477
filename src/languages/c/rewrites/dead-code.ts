import { applyEdits, type Rewrite } from "../../rewrite.js";
import { type Gap, insertAt, type ParsedFunction, parseFunction } from "./statements.js";

type Place = (gaps: Gap[], parsed: ParsedFunction) => Gap | undefined;

function deadCode(name: Rewrite["name"], place: Place): Rewrite {
  return {
    name,
    apply(func, choices) {
      const parsed = parseFunction(func);
      // In C++11 a constexpr function holds one statement.
      if (!parsed || parsed.tokens.slice(0, parsed.body).some(({ text }) => text === "constexpr")) return null;
      const gaps = parsed.gaps.filter(({ beforeDeclaration, afterJump }) => !beforeDeclaration && !afterJump);
      const gap = place(gaps, parsed);
      if (!gap) return null;
      const { variable, value } = choices.unusedVariable();
      const lines = ["if (0) {", `\tint ${variable} = ${value};`, `\t(void)${variable};`, "}"];
      return applyEdits(func, [insertAt(func, parsed, gap, lines)]);
    },
  };
}

export const DEAD_CODE: readonly Rewrite[] = [
  deadCode("dead-code-start", (gaps) => gaps.find(({ outermost }) => outermost)),
  deadCode("dead-code-middle", (gaps, { tokens, body }) => {
    const distance = ({ before }: Gap) => Math.abs(before - (body + tokens.length) / 2);
    return gaps.toSorted((a, b) => distance(a) - distance(b))[0];
  }),
  deadCode("dead-code-end", (gaps) => gaps.findLast(({ outermost }) => outermost)),
];
