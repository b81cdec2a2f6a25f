import { DroverError, messageOf } from "../errors.js";

/** Explains a failure to listen. `block` has its settings, if they are not in the usual places. */
export function listenFailure(address: string, cause: unknown, block?: string): DroverError {
  const causes = [
    [
      "EADDRINUSE",
      "the address is already in use",
      `Stop what is using it, or choose another in the ${block ?? "ports"} block.`,
    ],
    [
      "EADDRNOTAVAIL",
      "this machine has no such address",
      `Check ${block ? `the ${block}` : "bind_addr and the addresses"} block.`,
    ],
    ["EACCES", "permission denied", "Ports below 1024 need root."],
  ] as const;
  // It reads the text because gRPC passes on nothing else.
  const text = messageOf(cause);
  const [, reason = text, hint] = causes.find(([code]) => text.includes(code)) ?? [];
  return new DroverError("conflict", `Cannot listen on ${address}: ${reason}.`, { hint, cause });
}
