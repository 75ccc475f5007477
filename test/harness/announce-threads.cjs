// Preloaded into a command, it prints <thread> for each thread of the pool. A folder's claim has a thread too.
const threads = require("node:worker_threads");

threads.Worker = class extends threads.Worker {
  constructor(file, options) {
    super(file, options);
    if (String(file).includes("tinypool")) require("node:fs").writeSync(2, "<thread>");
  }
};
require("node:module").syncBuiltinESMExports();
