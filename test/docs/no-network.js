import { Socket } from "node:net";

const { connect } = Socket.prototype;

// Loaded into each command of the docs, so that a step which needs a download fails. A test's own server may be asked.
Socket.prototype.connect = function (...given) {
  if (given.flat()[0]?.host !== "127.0.0.1") throw new Error("A command in the docs tried to use the network.");
  return connect.apply(this, given);
};
