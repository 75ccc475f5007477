import type { Rewrite } from "../../rewrite.js";
import { addComment } from "./add-comment.js";
import { DEAD_CODE } from "./dead-code.js";
import { dropComments } from "./drop-comments.js";
import { placebo } from "./placebo.js";
import { reformat } from "./reformat.js";
import { renameFunction } from "./rename-function.js";
import { renameLocals } from "./rename-locals.js";

export const C_REWRITES: readonly Rewrite[] = [
  reformat,
  dropComments,
  addComment,
  renameLocals,
  renameFunction,
  ...DEAD_CODE,
  placebo,
];
