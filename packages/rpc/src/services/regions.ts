import { drover } from "../generated/messages.js";
import { method } from "../network.js";
import { forwardOperation, streamOperation } from "./operations.js";

const { v1 } = drover;

/** On the Raft port, since that is the address that operators give. */
export const identifyServer = method("Raft/Identify", "regions", v1.RaftIdentityRequest, v1.RaftMember);

export const greetRegion = method("Regions/Greet", "regions", v1.RegionGreeting, v1.RegionGreeting);
export const forwardToRegion = method(
  "Regions/Forward",
  "regions",
  forwardOperation.request,
  forwardOperation.response,
);
export const streamFromRegion = method(
  "Regions/Stream",
  "regions",
  streamOperation.request,
  streamOperation.response,
);
