export { InputError, RunError } from "./support/errors.js";
export type { OnProgress, ProgressEvent } from "./support/progress.js";
