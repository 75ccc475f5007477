import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { RunError } from "../support/errors.js";
import { type GitProcess, git, gitLine, startGit } from "./run-git.js";

type Answer = { id: string; bytes: Buffer } | "missing" | "ambiguous";

/**
 * A repository's objects, through one `git cat-file --batch`. That runs in an empty repository which borrows them, so it
 * sees no configuration and no replacement refs. In a partial clone it would otherwise end at the first missing object.
 */
export class ObjectStore {
  private readonly chunks: AsyncIterator<Buffer>;
  private unread: Buffer = Buffer.alloc(0);

  private constructor(
    private readonly repository: string,
    private readonly borrower: string,
    private readonly batch: GitProcess,
  ) {
    this.chunks = batch.stdout[Symbol.asyncIterator]();
  }

  static async open(repository: string): Promise<ObjectStore> {
    const facts = await gitLine(repository, "rev-parse", "--show-object-format", "--git-path", "objects");
    const [format, ...path] = facts.split("\n");
    const objects = resolve(repository, path.join("\n"));
    const borrower = await mkdtemp(join(tmpdir(), "vulnassay-git-"));
    await git(borrower, "init", "--bare", "--template=", `--object-format=${format}`);
    const batch = startGit(borrower, ["cat-file", "--batch"], { GIT_DIR: ".", GIT_OBJECT_DIRECTORY: objects });
    return new ObjectStore(repository, borrower, batch);
  }

  /** `name` is a hash or its start, with any suffix such as `^{commit}`. Await each call before the next. */
  read(name: string): Promise<Answer> {
    this.batch.stdin.write(`${name}\n`);
    return this.answer();
  }

  /** Asks for all at once, so that git unpacks the next while the caller works. Take all before any other read. */
  async *readAll(names: readonly string[]): AsyncGenerator<Answer> {
    this.batch.stdin.write(names.map((name) => `${name}\n`).join(""));
    for (const _ of names) yield this.answer();
  }

  private async answer(): Promise<Answer> {
    while (!this.unread.includes("\n")) await this.fill(this.unread.length + 1);
    const [id, type, size] = String(await this.take(this.unread.indexOf("\n"))).split(" ");
    if (type === "missing" || type === "ambiguous") return type;
    return { id, bytes: await this.take(Number(size)) };
  }

  async close(): Promise<void> {
    this.batch.stdin.end();
    this.batch.stdout.destroy();
    await this.batch.failure;
    await rm(this.borrower, { recursive: true, force: true });
  }

  /** The next `count` bytes. It passes the line break after them. */
  private async take(count: number): Promise<Buffer> {
    await this.fill(count + 1);
    const bytes = this.unread.subarray(0, count);
    this.unread = this.unread.subarray(count + 1);
    return bytes;
  }

  private async fill(wanted: number): Promise<void> {
    const parts = [this.unread];
    for (let length = this.unread.length; length < wanted; ) {
      const next = await this.chunks.next();
      if (next.done) {
        const said = (await this.batch.failure)?.message.replace(this.borrower, this.repository);
        throw new RunError(`${said ?? `git stopped reading ${this.repository}`}\nCheck the repository with git fsck.`);
      }
      parts.push(next.value);
      length += next.value.length;
    }
    if (parts.length > 1) this.unread = Buffer.concat(parts);
  }
}
