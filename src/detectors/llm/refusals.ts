import { APIError } from "openai";
import { z } from "zod";

/**
 * How a cause is recognised: by an error's status, by its code or type, or, unless it may be temporary, by its words.
 */
interface Sign {
  statuses?: number[];
  codes?: RegExp;
  words?: RegExp;
}

/** The first that fits an error is its cause. */
const CAUSES = {
  key: { statuses: [401] },
  quota: {
    statuses: [402],
    codes: /insufficient_quota|current_quota|billing|(credit|insufficient)_balance|(spend|usage)_limit/,
    words: /(credit|insufficient) balance/i,
  },
  account: {
    codes: /cyber_policy|suspended|deactivated|access_terminated|banned/i,
    words:
      /cyber_policy|\b(account|organi[sz]ation|access|key)\b[^.]{0,60}\b(suspended|deactivated|terminated|banned|revoked|flagged)\b/i,
  },
  filter: {
    codes: /content_filter|content_policy|invalid_prompt|moderation/,
    words: /moderation|\bflagged\b|content (filter|policy|management)/i,
  },
  longPrompt: {
    statuses: [413],
    words:
      /context.(length|size|window)|(model|prompt|input) length|reduce the length|too (long|many tokens)|token(s| count)?\b[^.]{0,20}exceeds?/i,
  },
  longAnswer: { words: /(max_\w*tokens|output (token )?limit)[^.]{0,40}\b(reached|exhausted|used up)/i },
} satisfies Record<string, Sign>;

/** Why a server refused a request. "passing" means a temporary fault. */
export function causeOf({ status = 0, code, type, message }: APIError): keyof typeof CAUSES | "passing" | "unknown" {
  const mayPass = status === 408 || status === 409 || status === 429 || status >= 500;
  const kind = `${code} ${type}`;
  const fits = ({ statuses, codes, words }: Sign) =>
    statuses?.includes(status) || codes?.test(kind) || (!mayPass && words?.test(`${kind} ${message}`));
  const causes = Object.keys(CAUSES) as (keyof typeof CAUSES)[];
  return causes.find((cause) => fits(CAUSES[cause])) ?? (mayPass ? "passing" : "unknown");
}

const faultSchema = z.object({ code: z.unknown().optional() }).loose().nullish();
const hiddenErrorSchema = z.object({
  error: faultSchema,
  choices: z.array(z.object({ error: faultSchema, finish_reason: z.string().nullish() })).nullish(),
});

/** Throws the error that a gateway put in the body, having sent status 200 before its provider failed. */
export function refuseHiddenError(completion: unknown): void {
  const { error: whole, choices } = hiddenErrorSchema.safeParse(completion).data ?? {};
  const reason = choices?.[0]?.finish_reason ?? "";
  const error =
    whole ??
    choices?.[0]?.error ??
    (/error|abort|insufficient/.test(reason) && { code: null, message: `The answer ended with "${reason}".` });
  if (!error) return;
  const status = Number(error.code);
  throw APIError.generate(status >= 400 && status < 600 ? status : 502, { error }, undefined, new Headers());
}
