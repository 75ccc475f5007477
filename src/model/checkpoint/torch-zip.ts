import yauzl from "yauzl";
import { codeOf, messageOf } from "../../support/errors.js";
import { Unpickler } from "./pickle.js";
import { stateDictLayouts, stateDictNames } from "./state-dict.js";
import { type ByteRange, CheckpointFault, readBytes, type TensorLayout } from "./stored-tensor.js";

export function isZip(head: Buffer): boolean {
  return head.toString("latin1", 0, 4) === "PK\x03\x04";
}

/** `torch.save` since 1.6: an uncompressed zip with `data.pkl` and `data/<key>` under one folder of any name. */
export async function readTorchZipLayouts(path: string): Promise<Map<string, TensorLayout>> {
  const members = await zipMembers(path);
  const pickle = members.get("data.pkl");
  if (!pickle) throw new CheckpointFault("is a zip archive that torch.save did not write");
  const byteOrder = members.get("byteorder");
  if (byteOrder && readBytes(path, byteOrder).toString() !== "little") {
    throw new CheckpointFault("was saved on a big-endian machine");
  }
  const storages = [...members]
    .filter(([name]) => name.startsWith("data/"))
    .map(([name, range]) => [name.slice("data/".length), range] as const);
  return stateDictLayouts(new Unpickler(readBytes(path, pickle), stateDictNames()).load(), new Map(storages));
}

/** Where each member's bytes lie, by its name below the top folder. */
async function zipMembers(path: string): Promise<Map<string, ByteRange>> {
  const members = new Map<string, ByteRange>();
  try {
    const zip = await yauzl.openPromise(path);
    for await (const entry of zip.eachEntry()) {
      if (entry.compressionMethod !== 0) throw new CheckpointFault("is a compressed zip, unlike torch.save's");
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
      members.set(entry.fileName.replace(/^[^/]*\//, ""), { start: fileDataStart, length: entry.compressedSize });
    }
  } catch (error) {
    if (error instanceof CheckpointFault || codeOf(error)) throw error;
    throw new CheckpointFault(`is truncated or damaged (${messageOf(error)})`);
  }
  return members;
}
