// The client for a page that an agent serves: the same calls and types, over fetch and WebSocket.
export type {
  ClusterEvent,
  FuzzyKind,
  FuzzyMatch,
  OperationName,
  ResourceUsage,
  Signatures,
} from "@drover/api";
export type * from "../index.js";
export { toBase64 } from "./base64.js";
export { type BrowserDrover, connectFromBrowser } from "./connect.js";
export type { BrowserCallOptions } from "./exchange.js";
