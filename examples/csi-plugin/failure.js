import grpc from "@grpc/grpc-js";

/** `status` names one of gRPC's, which is how CSI says what went wrong. */
export function failure(status, message) {
  return Object.assign(new Error(message), { code: grpc.status[status] });
}
