// What crosses the pipe in place of the values that are not plain data.
import { deserialize, serialize } from "node:v8";
import type { Detector } from "../detectors/detector.js";
import * as library from "../index.js";
import { textsAs } from "../languages/row-texts.js";
import { mapValues } from "../support/group-by.js";
import { isMarked, MARK } from "./messages.js";

/** A call of a library function, or of a method of what another call returned. */
export interface Call {
  name: string;
  of?: unknown;
  arguments: unknown[];
}

/**
 * A handle on part of a call's result. The call is repeated when the part is needed, so the handle outlives this
 * process.
 */
interface Made {
  /** The same for all parts of one result. Without it, the result is not kept. */
  id?: string;
  call: Call;
  path: string[];
}

/** A detector that runs in the client. */
type ClientDetector = Pick<Detector, "name" | "scores" | "identity" | "languages"> & { id: number; learns: boolean };

/** The client, as the library's callbacks reach it. */
export interface Client {
  onProgress: library.OnProgress;
  ask(question: { detector: number; code: string[]; labels?: number[] }): Promise<unknown>;
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !ArrayBuffer.isView(value);

function detectorIn({ id, learns, ...about }: ClientDetector, client: Client): Detector {
  // Rows have a context only under `--context`, and it follows the function as it does for a network.
  const codeOf = (file: library.InputRows) => textsAs(file, { text: "raw", commitContext: false, context: "real" });
  const fit = async (train: library.DataFile) => {
    await client.ask({ detector: id, code: codeOf(train), labels: train.rows.map(({ label }) => label) });
  };
  const predict = (file: library.InputRows) => client.ask({ detector: id, code: codeOf(file) });
  return { ...about, predict: predict as Detector["predict"], fit: learns ? fit : undefined };
}

/** The latest call whose result was asked for again, since a model is often used several times in a row. */
let latest: { id: string; result: unknown } | undefined;

async function madeAgain({ id, call, path }: Made, client: Client): Promise<unknown> {
  const result = id && latest?.id === id ? latest.result : await run(await fromClient(call, client));
  if (id) latest = { id, result };
  return path.reduce((value, key) => (value as Fields)[key], result);
}

export async function fromClient<Value>(value: Value, client: Client): Promise<Value>;
export async function fromClient(value: unknown, client: Client): Promise<unknown> {
  if (!isFields(value)) return value;
  if (isMarked(value, "progress")) return client.onProgress;
  const fields: Fields = value;
  if (isMarked<ClientDetector>(value, "detector")) return detectorIn(value, client);
  if (isMarked<Made>(value, "made")) return madeAgain(value, client);
  for (const key in fields) if (isFields(fields[key])) fields[key] = await fromClient(fields[key], client);
  if (!isMarked<{ data: Fields; rows: Uint8Array }>(fields, "judged")) return fields;
  return Object.defineProperty(fields.data, "judgedRows", { value: deserialize(fields.rows) });
}

export function toClient(value: unknown, path: string[] = []): unknown {
  if (!isFields(value)) return value;
  if (Array.isArray(value)) return value.map((item, place) => toClient(item, [...path, String(place)]));
  const methods = Object.keys(value).filter((key) => typeof value[key] === "function");
  if (methods.length > 0 || Object.getPrototypeOf(value) !== Object.prototype) {
    return { [MARK]: "made", path, methods, name: value.name };
  }
  const data = mapValues(value, (field, key) => (isFields(field) ? toClient(field, [...path, key]) : field));
  // A judgement's rows are not enumerable. They travel to the client and back as opaque bytes.
  return value.judgedRows ? { [MARK]: "judged", data, rows: new Uint8Array(serialize(value.judgedRows)) } : data;
}

export async function run({ name, of = library, arguments: given }: Call): Promise<unknown> {
  const owner = of as Record<string, (...given: unknown[]) => unknown> & Pick<Detector, "open" | "close">;
  await owner.open?.();
  try {
    return await owner[name](...given.map((value) => value ?? undefined));
  } finally {
    await owner.close?.();
  }
}
