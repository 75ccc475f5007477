import { createHash } from "node:crypto";
import { createServer } from "node:http";

const SMALL_FILE = /\.(json|txt)$/;

/** Starts a server on a free loopback port. `close` also ends open connections. */
export async function listen(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}`, close };
}

/** Variables that point a process at `url` and at a cache under `home`, whatever the developer's own are. */
export function hubEnv(url, home) {
  const unset = [
    ...["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"],
    ...["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN"],
    ...["http_proxy", "https_proxy", "all_proxy", "no_proxy"].flatMap((name) => [name, name.toUpperCase()]),
  ];
  return { ...Object.fromEntries(unset.map((name) => [name, ""])), HF_ENDPOINT: url, HF_HOME: home };
}

/**
 * A model hub on loopback. `repos` maps an id (`owner/name`, or `datasets/owner/name`) to
 * `{ files: { name: contents }, commit?, token? }`, and may be changed while it runs. As on the real hub, a small file
 * is served in place, and any other is a redirect to storage on another origin.
 *
 * `requests` lists what both origins were asked. Set `intercept(request, response)` and return true to answer instead.
 */
export async function startHub(repos) {
  const blobs = new Map();
  const hub = { repos, requests: [], intercept: null };
  const serve = (origin, handler) =>
    listen((request, response) => {
      hub.requests.push({ origin, method: request.method, url: request.url, headers: request.headers });
      if (!hub.intercept?.(request, response)) handler(request, response);
    });
  const storage = await serve("storage", (request, response) =>
    sendBytes(request, response, blobs.get(request.url), { etag: '"storage-tag"' }),
  );
  const main = await serve("hub", (request, response) => {
    const { id, revision, file } = parseUrl(request.url);
    const repo = repos[id];
    const fail = (status, code) => response.writeHead(status, { "x-error-code": code }).end();
    if (!repo || (repo.token && request.headers.authorization !== `Bearer ${repo.token}`)) {
      return fail(401, "RepoNotFound");
    }
    const commit = repo.commit ?? digest("sha1", id);
    if (revision !== "main" && revision !== commit) return fail(404, "RevisionNotFound");
    if (!file) return response.end(JSON.stringify({ sha: commit }));
    response.setHeader("x-repo-commit", commit);
    if (!Object.hasOwn(repo.files, file)) return fail(404, "EntryNotFound");
    const bytes = Buffer.from(repo.files[file]);
    if (SMALL_FILE.test(file)) {
      return sendBytes(request, response, bytes, { etag: `"${digest("sha1", `blob ${bytes.length}\0`, bytes)}"` });
    }
    const sha256 = digest("sha256", bytes);
    blobs.set(`/${sha256}`, bytes);
    const linked = { "x-linked-etag": `"${sha256}"`, "x-linked-size": bytes.length };
    response.writeHead(302, { location: `${storage.url}/${sha256}`, ...linked }).end();
  });
  return Object.assign(hub, {
    url: main.url,
    env: (home) => hubEnv(main.url, home),
    close: () => Promise.all([main.close(), storage.close()]),
  });
}

function parseUrl(url) {
  const api = /^\/api\/(?:models\/|(?=datasets\/))(?<id>.+)\/revision\/(?<revision>[^/?]+)/;
  const resolve = /^\/(?<id>.+?)\/resolve\/(?<revision>[^/]+)\/(?<file>.+)$/;
  const path = decodeURIComponent(url);
  return (api.exec(path) ?? resolve.exec(path))?.groups ?? {};
}

function digest(algorithm, ...parts) {
  return parts.reduce((hash, part) => hash.update(part), createHash(algorithm)).digest("hex");
}

function sendBytes(request, response, bytes, headers) {
  const from = Number(/^bytes=(\d+)-$/.exec(request.headers.range ?? "")?.[1] ?? 0);
  const range = from ? { "content-range": `bytes ${from}-${bytes.length - 1}/${bytes.length}` } : {};
  response.writeHead(from ? 206 : 200, { ...headers, ...range, "content-length": bytes.length - from });
  response.end(bytes.subarray(from));
}
