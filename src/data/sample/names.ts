/**
 * What each `$placeholder` of a template may become. A function draws each once.
 * No identifier is in two lists of variables, so none can shadow another.
 */
export const NAMES: Readonly<Record<string, readonly string[]>> = {
  verb: ["parse", "load", "handle", "update", "apply", "process", "read", "add", "set", "check", "start", "store"],
  noun: ["header", "option", "entry", "record", "packet", "config", "user", "path", "frame", "reply", "key", "field"],
  type: ["session", "client", "device", "stream", "request", "parser", "channel", "job"],

  // Variables that every shape provides: a valid struct pointer, and an untrusted string of any length.
  object: ["ctx", "s", "conn", "self", "priv", "cur"],
  text: ["name", "input", "arg", "str", "value", "msg"],

  // Variables of the shapes.
  result: ["ret", "err", "rc", "status"],
  owner: ["parent", "root", "head", "pool"],

  // Variables of the bugs.
  buffer: ["buf", "tmp", "line", "scratch"],
  pointer: ["p", "item", "copy", "block"],
  index: ["i", "j", "k"],

  // Members: small counters, and an untrusted `size_t`.
  counter: ["refs", "hits", "seq", "depth", "pending", "errors"],
  length: ["len", "count", "total"],

  // Functions defined elsewhere. A `consume` reads its second argument and keeps no pointer to it.
  consume: ["emit", "publish", "submit", "enqueue", "forward"],
  action: ["flush", "reset", "notify", "refresh", "touch"],
  predicate: ["is_ready", "is_open", "is_valid", "has_room"],

  size: ["16", "32", "64", "128", "256"],
  small: ["1", "2", "3", "4", "8"],
  flag: ["F_DIRTY", "F_ACTIVE", "F_BUSY", "F_SEEN"],
  errno: ["EINVAL", "EAGAIN", "EIO", "EBUSY"],
};
