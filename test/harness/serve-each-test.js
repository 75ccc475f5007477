import { afterEach, beforeEach, vi } from "vitest";
import { chatServer } from "./chat-server.js";
import { scratch } from "./files.js";

/** Gives each test of a file a chat server of its own, an empty cache and the API key `key`. */
export function serveEachTest(key, onStart) {
  let server;
  beforeEach(async () => {
    vi.stubEnv("VULNASSAY_CACHE", scratch());
    vi.stubEnv("VULNASSAY_API_KEY", key);
    server = await chatServer();
    onStart(server);
  });
  afterEach(() => {
    server.close();
    vi.unstubAllEnvs();
  });
}
