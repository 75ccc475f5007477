import { type Rewrite, withoutComments } from "../../rewrite.js";
import { Lexer } from "../lexer.js";

export const dropComments: Rewrite = {
  name: "drop-comments",
  apply(func) {
    const comments = [];
    let closed = true;
    for (const lexer = new Lexer(func); lexer.next(); closed &&= lexer.closed) {
      if (lexer.kind === "comment") comments.push({ start: lexer.start, end: lexer.end });
    }
    // An open literal shows that the text is not what it seems: it may start inside a comment.
    return closed || comments.length === 0 ? withoutComments(func, comments) : null;
  },
};
