import { linesInAnswer } from "../../data/predictions/reply.js";
import { MARKS } from "../../data/predictions/unread.js";
import { mean } from "../../metrics/statistics.js";
import { withoutPaths } from "../../support/paths.js";
import { sentences } from "../../support/text.js";
import type { Predicted } from "../detector.js";
import type { Reply } from "./chat.js";
import type { LlmSettings } from "./llm-settings.js";
import { asksForLines } from "./prompts.js";
import { type readReply, SUREST } from "./read-reply.js";

/** The log-odds given to a verdict that is not a YES or NO token, and so has no log-probability: those of 99%. */
export const WORDED_LOG_ODDS = Math.log(99);

export const ENDING_MARKS = { whole: "", ...MARKS };

/** A reply, and whether its prompt held only the start of the function, or of its context. */
export type RowReply = ReturnType<typeof readReply> & { isCut: boolean; isContextCut: boolean };

/** What one row's replies come to. With several, the score is the share of YES among those that give a verdict. */
function readRow(replies: readonly RowReply[]) {
  const verdicts = replies.map(({ verdict }) => verdict);
  const given = verdicts.filter((verdict) => verdict !== null);
  const share = given.length > 0 ? mean(given) : Number.NaN;
  const flag = share >= 0.5 ? 1 : 0;
  const shown = replies[Math.max(verdicts.indexOf(flag), 0)];
  return { share, flag, shown, logOdds: shown.logOdds };
}

/** An LLM's predictions from each row's replies: log-odds where it has them, a share of several votes, or else flags. */
export function scoreReplies(replies: readonly RowReply[][], { model, votes, template }: LlmSettings): Predicted {
  const read = replies.map(readRow);
  const all = replies.flat();
  const namesLines = asksForLines(template);
  // Some servers report every chosen token as certain. Those log-probabilities rank nothing, so flags are used.
  const hasDoubts = read.some(({ logOdds }) => logOdds !== null && Math.abs(logOdds) < SUREST);
  const kind = votes > 1 ? "probability" : hasDoubts ? "logit" : "hard";
  const scores = Float64Array.from(read, ({ share, logOdds }) =>
    kind === "logit" ? (logOdds ?? (2 * share - 1) * WORDED_LOG_ODDS) : share,
  );
  const unanswered = read.filter(({ share }) => Number.isNaN(share));
  const ending = (how: Reply["ending"]) => unanswered.filter(({ shown }) => shown.ending === how).length;
  const failed = unanswered.filter(({ shown }) => shown.ending === "whole" && !shown.isAnswer).length;
  const worded = read.filter(({ logOdds }) => logOdds === null).length - unanswered.length;
  const isCut = replies.map((own) => own.some((reply) => reply.isCut));
  const cut = isCut.filter(Boolean).length;
  const contextCut = replies.filter((own) => own.some((reply) => reply.isContextCut)).length;
  const servedBy = [...new Set(sentences(all.map((reply) => reply.servedBy)))].sort();
  const without = new Set(all.flatMap((reply) => reply.without));
  const of = `of ${replies.length.toLocaleString("en")} functions`;
  const notes = sentences([
    contextCut > 0 && `The context of ${contextCut} ${of} was cut at its far end, to fit --max-chars or the server.`,
    unanswered.length > 0 &&
      `It left ${unanswered.length} ${of} unanswered: ${ending("cut-off")} cut off by --max-answer-tokens or the ` +
        `context, ${ending("refused")} refused, and ${ending("whole")} with no verdict.`,
    failed > 0 && `For ${failed} ${of} its server sent an empty reply or an error. The same command asks again.`,
    cut > 0 && `It read only the start of ${cut} ${of}, which were longer than --max-chars or its context.`,
    kind === "hard" &&
      unanswered.length < read.length &&
      `Its server gives no log-probabilities${all.some(({ hasTokens }) => hasTokens) ? " that rank its answers" : ""}, so it has ` +
        "flags and no scores. --votes 5 gives it a score.",
    kind === "logit" &&
      worded > 0 &&
      `For ${worded} ${of} no YES or NO had a log-probability, so their verdicts count as 99% sure.`,
    without.size > 0 && `Its server takes no ${[...without].join(" or ")}, so asking it again may give other answers.`,
    servedBy.length > 1 && `Its answers come from several models: ${servedBy.join(", ")}.`,
  ]);
  return {
    kind,
    scores,
    flags: Uint8Array.from(read, ({ flag }) => flag),
    responses: read.map(({ shown }) => shown.text + ENDING_MARKS[shown.ending]),
    lines: namesLines
      ? read.map(({ shown }) => (shown.ending === "whole" ? linesInAnswer(shown.text) : []))
      : undefined,
    cut: isCut,
    notes,
    // A local server often names a model by its folder.
    versions: { [withoutPaths(model)]: withoutPaths(servedBy.join(", ") || "unnamed") },
  };
}
