import { drover } from "./generated/messages.js";

/** Every message of proto/. */
export import wire = drover.v1;
export { type InputPart, passInput, sendBody } from "./answers.js";
export { sharedEndpoint } from "./calls/answerer.js";
export { type Invoke, sharedCaller } from "./calls/caller.js";
export * from "./csi/calls.js";
export { fromFailure, toFailure } from "./failure.js";
export { grpcNetwork } from "./grpc.js";
export * from "./network.js";
export * from "./plugins.js";
export { sealedNetwork, type Sealing } from "./sealed-network.js";
export * from "./services/backups.js";
export * from "./services/node.js";
export * from "./services/operations.js";
export * from "./services/plans.js";
export * from "./services/regions.js";
export * from "./services/storage.js";
export { SharedConnections } from "./shared-connections.js";
export { Certificates, type TlsMaterial } from "./transport/certificates.js";
export { Door, type DoorTls } from "./transport/door.js";
export { misnamed, namesIn } from "./transport/names.js";
export { rehearse } from "./transport/rehearsal.js";
export type { ConnectionLimits, RpcTls, Transport } from "./transport/settings.js";
export { call, unaryEndpoint } from "./unary.js";
export { Farewell } from "./calls/farewell.js";
