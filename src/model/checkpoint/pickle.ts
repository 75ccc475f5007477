import { CheckpointFault } from "./stored-tensor.js";

/** A function that a pickle may call: one of ours, standing in for the Python name. */
export type PickleCallable = (args: unknown[]) => unknown;

export interface PickleNames {
  /** The value of a name such as `collections.OrderedDict`. It throws for a name that is not allowed. */
  global(name: string): unknown;
  persistent(id: unknown): unknown;
}

/**
 * Reads pickles as data, one after another. Dicts become Maps, lists and tuples become arrays, and no code runs but
 * what `names` hands out. The opcodes are those that Python's `pickletools` lists for binary protocols.
 */
export class Unpickler {
  /** Where the next pickle starts. */
  position = 0;
  private stack: unknown[] = [];
  private marks: number[] = [];
  private memo = new Map<number, unknown>();

  constructor(
    private readonly bytes: Buffer,
    private readonly names: PickleNames,
  ) {}

  load(): unknown {
    this.stack = [];
    this.marks = [];
    this.memo = new Map();
    for (let opcode = this.uint(1); opcode !== STOP; opcode = this.uint(1)) {
      if (opcode in this.values) this.stack.push(this.values[opcode]());
      else if (opcode in this.effects) this.effects[opcode]();
      else throw new CheckpointFault(`has a pickle instruction that no state dict needs (0x${opcode.toString(16)})`);
    }
    return this.pop();
  }

  /** Opcodes that push what they return. */
  private readonly values: Record<number, () => unknown> = {
    78: () => null, // NONE
    136: () => true, // NEWTRUE
    137: () => false, // NEWFALSE
    75: () => this.uint(1), // BININT1
    77: () => this.uint(2), // BININT2
    74: () => this.take(4).readInt32LE(), // BININT
    138: () => this.long(this.uint(1)), // LONG1
    71: () => this.take(8).readDoubleBE(), // BINFLOAT
    85: () => this.text(1), // SHORT_BINSTRING
    84: () => this.text(4), // BINSTRING
    140: () => this.text(1), // SHORT_BINUNICODE
    88: () => this.text(4), // BINUNICODE
    125: () => new Map(), // EMPTY_DICT
    93: () => [], // EMPTY_LIST
    41: () => [], // EMPTY_TUPLE
    133: () => this.popMany(1), // TUPLE1
    134: () => this.popMany(2), // TUPLE2
    135: () => this.popMany(3), // TUPLE3
    116: () => this.popToMark(), // TUPLE
    104: () => this.recall(this.uint(1)), // BINGET
    106: () => this.recall(this.uint(4)), // LONG_BINGET
    99: () => this.names.global(`${this.line()}.${this.line()}`), // GLOBAL
    147: () => this.names.global(this.popMany(2).join(".")), // STACK_GLOBAL
    81: () => this.names.persistent(this.pop()), // BINPERSID
    82: () => this.call(), // REDUCE
  };

  private readonly effects: Record<number, () => unknown> = {
    128: () => this.take(1), // PROTO
    149: () => this.take(8), // FRAME
    40: () => this.marks.push(this.stack.length), // MARK
    113: () => this.memo.set(this.uint(1), this.stack.at(-1)), // BINPUT
    114: () => this.memo.set(this.uint(4), this.stack.at(-1)), // LONG_BINPUT
    148: () => this.memo.set(this.memo.size, this.stack.at(-1)), // MEMOIZE
    97: () => this.append(this.popMany(1)), // APPEND
    101: () => this.append(this.popToMark()), // APPENDS
    115: () => this.setItems(this.popMany(2)), // SETITEM
    117: () => this.setItems(this.popToMark()), // SETITEMS
    98: () => this.pop(), // BUILD sets attributes: in a state dict, only `_metadata`, which holds no weights
  };

  private take(length: number): Buffer {
    if (this.position + length > this.bytes.length) throw new CheckpointFault("is truncated: it ends inside a pickle");
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }

  private uint(length: number): number {
    return this.take(length).readUIntLE(0, length);
  }

  /** A little-endian two's complement integer: a number where that is exact. */
  private long(length: number): number | bigint {
    const unsigned = this.take(length).reduceRight((value, byte) => (value << 8n) | BigInt(byte), 0n);
    const value = BigInt.asIntN(8 * length, unsigned);
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  private text(lengthBytes: number): string {
    return this.take(this.uint(lengthBytes)).toString();
  }

  private line(): string {
    const end = this.bytes.indexOf("\n", this.position);
    return this.take((end < 0 ? this.bytes.length : end) + 1 - this.position)
      .toString()
      .slice(0, -1);
  }

  private pop(): unknown {
    return this.popMany(1)[0];
  }

  private popMany(count: number): unknown[] {
    if (count > this.stack.length) throw malformed();
    return this.stack.splice(this.stack.length - count);
  }

  private popToMark(): unknown[] {
    const mark = this.marks.pop();
    if (mark === undefined) throw malformed();
    return this.stack.splice(mark);
  }

  private recall(key: number): unknown {
    if (!this.memo.has(key)) throw malformed();
    return this.memo.get(key);
  }

  private call(): unknown {
    const [callable, args] = this.popMany(2);
    if (typeof callable !== "function" || !Array.isArray(args)) throw malformed();
    return (callable as PickleCallable)(args);
  }

  private append(items: unknown[]): void {
    const list = this.stack.at(-1);
    if (!Array.isArray(list)) throw malformed();
    for (const item of items) list.push(item);
  }

  private setItems(keysAndValues: unknown[]): void {
    const dict = this.stack.at(-1);
    if (!(dict instanceof Map) || keysAndValues.length % 2) throw malformed();
    for (let i = 0; i < keysAndValues.length; i += 2) dict.set(keysAndValues[i], keysAndValues[i + 1]);
  }
}

const STOP = 0x2e;

function malformed(): CheckpointFault {
  return new CheckpointFault("is damaged: its pickle is malformed");
}
