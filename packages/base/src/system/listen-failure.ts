import { DroverError, messageOf } from "../errors.js";

const CAUSES = [
  [
    "EADDRINUSE",
    "the address is already in use",
    "Stop what is using it, or choose another in the ports block.",
  ],
  ["EADDRNOTAVAIL", "this machine has no such address", "Check bind_addr and the addresses block."],
  ["EACCES", "permission denied", "Ports below 1024 need root."],
] as const;

/** Explains a failure to listen. It reads the text because gRPC passes on nothing else. */
export function listenFailure(address: string, cause: unknown): DroverError {
  const text = messageOf(cause);
  const [, reason = text, hint] = CAUSES.find(([code]) => text.includes(code)) ?? [];
  return new DroverError("conflict", `Cannot listen on ${address}: ${reason}.`, { hint, cause });
}
