import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A chat completion in OpenAI's form. `chances` are those of the first word's alternatives, the chosen one first. */
export function completion(model, content, { chances, finish = "stop", refusal = null } = {}) {
  const listed = Object.entries(chances ?? {}).map(([token, chance]) => ({
    token,
    logprob: Math.log(chance),
    bytes: null,
  }));
  const rest = { token: content?.slice(listed[0]?.token.length), logprob: 0, bytes: null, top_logprobs: [] };
  const logprobs = chances ? { content: [{ ...listed[0], top_logprobs: listed }, rest] } : null;
  return {
    object: "chat.completion",
    model,
    choices: [{ index: 0, message: { role: "assistant", content, refusal }, finish_reason: finish, logprobs }],
    usage: { prompt_tokens: 90, completion_tokens: 10, total_tokens: 100 },
  };
}

export const failure = (status, error, headers) => ({ status, headers, body: { error } });

/** The function that a prompt asks about, which is its last fenced block. */
export const codeIn = (body) => [...body.messages[0].content.matchAll(/^(`{3,})\n(.*?)\n\1$/gms)].at(-1)[2];

/** Answers a prompt without code, such as one that only tests the server, and leaves the rest to `respond`. */
export const onCode = (respond) => (body, count) =>
  body.messages[0].content.includes("```") ? respond(body, count) : completion(body.model, "OK");

/** A model that knows `gets` to be unsafe, and is surer of longer functions. */
export function knowsGets(body) {
  const code = codeIn(body);
  const sure = 0.5 + (code.length % 40) / 100;
  const [word, other] = code.includes("gets(") ? ["YES", "NO"] : ["NO", "YES"];
  return completion(body.model, word, { chances: body.logprobs ? { [word]: sure, [other]: 0.05 } : undefined });
}

/**
 * An OpenAI-compatible server on loopback. `respond(body, count)` gives a completion, a `failure`, or a promise of one
 * that may never settle. `answered` lists the bodies that got a completion.
 */
export async function chatServer(respond = knowsGets, models = []) {
  const state = { requests: [], answered: [], open: 0, mostOpen: 0, respond };
  const server = createServer(async (request, response) => {
    const send = ({ status = 200, headers, body }) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    if (request.method === "GET") return send({ body: { object: "list", data: models.map((id) => ({ id })) } });
    const body = await json(request).catch(() => null);
    if (!body) return;
    state.requests.push({ body, url: request.url, headers: request.headers, at: Date.now() });
    state.mostOpen = Math.max(state.mostOpen, ++state.open);
    const reply = await state.respond(body, state.requests.length);
    state.open--;
    if (reply.choices) state.answered.push(body);
    send(reply.status ? reply : { body: reply });
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return Object.assign(state, {
    endpoint: `http://127.0.0.1:${server.address().port}/v1`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
