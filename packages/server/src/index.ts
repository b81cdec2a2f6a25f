export type { ServerOptions, ServerWorld } from "./context.js";
export { type Server, startServer } from "./server.js";
