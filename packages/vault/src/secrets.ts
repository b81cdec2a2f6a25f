// Secrets by the paths that people write, which leave out what version 2 of the key-value store adds.
import { type Dictionary, DroverError, type Duration, hasCode } from "@drover/base";
import { inSeconds } from "./term.js";
import type { Vault, VaultCaller, VaultSecret } from "./vault.js";

export interface SecretRequest {
  readonly verb: "read" | "write" | "list";
  /** It may end in a query, such as `?version=2`. */
  readonly path: string;
  readonly data?: Dictionary<string>;
}

export const EMPTY_SECRET: VaultSecret = {
  request_id: "",
  lease_id: "",
  lease_duration: 0,
  renewable: false,
  data: null,
  warnings: null,
  auth: null,
  wrap_info: null,
};

interface Mount {
  readonly path: string;
  readonly type: string;
  readonly options: { readonly version?: string } | null;
}

/** Throws "not-found" for a secret that is not there, and for a version that has been deleted. */
export async function fetchSecret(
  vault: Vault,
  caller: VaultCaller,
  { verb, path: written, data }: SecretRequest,
  signal: AbortSignal,
): Promise<VaultSecret> {
  const [, plain = "", rest = ""] = /^([^?]*)\??(.*)$/s.exec(written) ?? [];
  const query = {
    ...Object.fromEntries(new URLSearchParams(rest)),
    ...(verb === "list" && { list: "true" }),
  };
  const mount = await versionedMountOf(vault, caller, plain, signal);
  const path =
    mount === undefined ? plain : versionedPath(mount, plain, verb === "list" ? "metadata" : "data");
  const how =
    verb === "write"
      ? ({ method: "PUT", body: mount === undefined ? data : { data } } as const)
      : ({ method: "GET" } as const);
  const secret = await vault.call({ path, query, ...how, ...caller }, signal);
  if (secret) return secret;
  if (verb !== "write") throw new DroverError("not-found", "Vault answered with no secret");
  return EMPTY_SECRET;
}

/** `mount` ends in a slash. A path that names one of the store's own endpoints stays as it is. */
export function versionedPath(mount: string, path: string, endpoint: "data" | "metadata"): string {
  // The mount's own path is from the namespace, and one that is written may begin with that namespace.
  const end = `/${path}/`.indexOf(`/${mount}`) + mount.length;
  if (end < mount.length) return path;
  const [head, key] = [`${path}/`.slice(0, end), path.slice(end)];
  const own = endpoint === "data" ? /^(data|metadata|subkeys)\// : /^metadata(\/|$)/;
  return own.test(key) ? path : `${head}${endpoint}/${key}`;
}

export async function renewLease(
  vault: Vault,
  caller: VaultCaller,
  id: string,
  life: Duration,
  signal: AbortSignal,
): Promise<VaultSecret> {
  const body = { lease_id: id, increment: inSeconds(life) };
  const renewed = await vault.call({ method: "PUT", path: "sys/leases/renew", body, ...caller }, signal);
  if (!renewed) throw new DroverError("invalid", "Vault answered with no lease");
  return renewed;
}

/** Any token that has a right below a mount may ask this. For any other, the request itself says what is wrong. */
async function versionedMountOf(
  vault: Vault,
  caller: VaultCaller,
  path: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const call = { method: "GET", path: `sys/internal/ui/mounts/${path}`, ...caller } as const;
  const found = await vault.call<VaultSecret<Mount>>(call, signal).catch((error: unknown) => {
    if (hasCode(error, "forbidden", "not-found", "invalid")) return null;
    throw error;
  });
  const mount = found?.data;
  return mount?.type === "kv" && mount.options?.version === "2" ? mount.path : undefined;
}
