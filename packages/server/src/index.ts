export type { AclOptions, Signatures } from "./acl/options.js";
export type { ServerOptions, ServerWorld } from "./context.js";
export type { Rsa } from "./keyring/rsa.js";
export { type Server, startServer } from "./server.js";
export type { RegionOptions } from "./regions/federation.js";
export { forecastFromSnapshot } from "./forecasts/offline.js";
