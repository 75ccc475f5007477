import { Socket } from "node:net";

// Loaded into each command of the docs, so that a step which needs a download fails.
Socket.prototype.connect = () => {
  throw new Error("A command in the docs tried to use the network.");
};
