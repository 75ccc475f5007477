/** The user's input or usage is wrong. The command line prints the message alone and exits 2. */
export class InputError extends Error {
  override readonly name = "InputError";
}

/** An input error that some more flags would repair. The command line prints the command again with those flags. */
export class MissingFlagsError extends InputError {
  constructor(
    message: string,
    /** Each flag with its value. */
    readonly flags: readonly (readonly [string, string])[],
    /** The file that they are about. */
    readonly path: string,
  ) {
    super(message);
  }
}

/** A file that vulnassay stored is no longer as it was written. */
export class DamageError extends InputError {
  readonly fault: string;

  constructor(
    readonly path: string,
    readonly reason: string,
    remedy = "Repeat the command that wrote it, which repairs it.",
  ) {
    super(`${path} is damaged: ${reason}. ${remedy}`);
    this.fault = `${path} is damaged: ${reason}.`;
  }
}

/** For `catch`: a damaged file counts as absent, and any other error stands. */
export function nullIfDamaged(error: unknown): null {
  if (error instanceof DamageError) return null;
  throw error;
}

/** An expected failure that is not the input's fault, such as a missing compiler. The command line exits 1. */
export class RunError extends Error {
  override readonly name = "RunError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** The kind of a failure, as `--json` and the Python package name it. */
export function errorCode(error: unknown): string {
  if (error instanceof InputError) return error instanceof DamageError ? "damaged" : "input";
  return error instanceof RunError || codeOf(error) !== undefined ? "run" : "internal";
}
