import { scratch } from "./files.js";

// Runs before each test file that needs no engine, so that none reads or writes the user's own cache.
process.env.VULNASSAY_CACHE = scratch();
