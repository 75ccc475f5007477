import type { Rewrite } from "../../rewrite.js";
import { dropComments } from "./drop-comments.js";

export const C_REWRITES: readonly Rewrite[] = [dropComments];
