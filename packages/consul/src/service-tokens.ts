// Tokens that stand for one service in the mesh. Making and deleting them needs `acl = "write"`.
import { DroverError, escapePath, hasCode, PeerRefusal } from "@drover/base";
import type { Consul } from "./consul.js";
import { isTokenUnknown, knowsToken } from "./logins.js";

export interface ServiceToken {
  readonly AccessorID: string;
  readonly SecretID: string;
}

/** It is local to the datacenter. Undefined if Consul has ACLs off. */
export async function createServiceToken(
  consul: Consul,
  { service, namespace, description }: Record<"service" | "namespace" | "description", string>,
  signal: AbortSignal,
): Promise<ServiceToken | undefined> {
  const body = { Description: description, ServiceIdentities: [{ ServiceName: service }], Local: true };
  try {
    const call = { method: "PUT", path: "/v1/acl/token", namespace, body } as const;
    const { value } = await consul.call<ServiceToken | null>(call, signal);
    if (value?.SecretID) return value;
    throw new DroverError("invalid", "Consul answered with no token");
  } catch (error) {
    if (areAclsOff(error)) return undefined;
    throw error;
  }
}

/** It is no error if it is gone already. */
export async function deleteToken(
  consul: Consul,
  accessor: string,
  namespace: string,
  signal: AbortSignal,
): Promise<void> {
  const path = `/v1/acl/token/${escapePath(accessor)}`;
  await consul.call({ method: "DELETE", path, namespace }, signal).catch(async (error: unknown) => {
    if (hasCode(error, "not-found") || areAclsOff(error) || isAbsent(error)) return;
    // Those words can be about the caller's own token, and then nothing has been deleted.
    if (!isTokenUnknown(error) || !(await knowsToken(consul, "", signal))) throw error;
  });
}

function areAclsOff(error: unknown): boolean {
  return error instanceof PeerRefusal && error.message.includes("ACL support disabled");
}

function isAbsent(error: unknown): boolean {
  return error instanceof PeerRefusal && error.message.includes("Cannot find token to delete");
}
