import { drover } from "./generated/messages.js";

/** Every message of proto/. */
export import wire = drover.v1;
export { fromFailure, toFailure } from "./failure.js";
export { grpcNetwork } from "./grpc.js";
export * from "./network.js";
export { call, unaryEndpoint } from "./unary.js";
