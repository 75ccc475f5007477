import { applyEdits, insertBefore, type Rewrite } from "../../rewrite.js";
import { parseFunction } from "./statements.js";

/** The comment goes at the start of the body, so that even a detector that truncates its input sees it. */
export const addComment: Rewrite = {
  name: "add-comment",
  apply(func, choices) {
    const parsed = parseFunction(func);
    if (!parsed) return null;
    const afterBrace = parsed.tokens[parsed.body].end;
    const next = afterBrace + func.slice(afterBrace).search(/\S/);
    return applyEdits(func, [insertBefore(func, next, [`/* ${choices.comment()} */`])]);
  },
};
