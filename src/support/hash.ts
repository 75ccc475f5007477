import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";

/** SHA-256 of a JSON value. The order of keys and `undefined` members make no difference. */
export function hashOf(value: unknown): string {
  const sorted = JSON.stringify(value, (_key, member: unknown) =>
    member !== null && typeof member === "object" && !Array.isArray(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
  return createHash("sha256").update(sorted).digest("hex");
}

/** SHA-256 of a file's bytes. */
export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}
