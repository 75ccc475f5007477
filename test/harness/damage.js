import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";

/** What a crash or a failing disk does to a file. */
export const DAMAGES = {
  cut: (path) => truncateSync(path, Math.floor(0.7 * statSync(path).size)),
  /** At most a disk's block, past any header, and keeping the file's size. */
  zeroed(path) {
    const bytes = readFileSync(path);
    const start = bytes.findIndex((byte, at) => byte !== 0 && at >= 0.7 * bytes.length);
    writeFileSync(path, bytes.fill(0, start, start + Math.min(4096, Math.ceil(bytes.length / 10))));
  },
};
