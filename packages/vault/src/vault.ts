// Vault's HTTP API. The other files of this package are its endpoints, by topic.
import {
  type Dictionary,
  DroverError,
  escapePath,
  type HttpPeer,
  isDictionary,
  jsonIn,
  PeerRefusal,
  type PeerReply,
  type PeerRequest,
} from "@drover/base";

const TIMEOUT_MS = 30_000;

/** Whom a call is made as, and where. */
export interface VaultCaller {
  /** Empty for a login. */
  readonly token: string;
  /** Empty or left out for the agent's own. */
  readonly namespace?: string | undefined;
}

export interface VaultCall extends VaultCaller, Pick<PeerRequest, "method" | "query" | "body"> {
  /** What follows `/v1/`, not yet escaped. */
  readonly path: string;
  readonly timeoutMs?: number;
}

/** Nearly every reply. Durations are in seconds. */
export interface VaultSecret<Data = Dictionary<unknown>> {
  readonly request_id: string;
  readonly lease_id: string;
  readonly lease_duration: number;
  readonly renewable: boolean;
  readonly data: Data | null;
  readonly warnings: readonly string[] | null;
  readonly auth: VaultAuth | null;
  readonly wrap_info: Dictionary<unknown> | null;
}

export interface VaultAuth {
  readonly client_token: string;
  readonly accessor: string;
  readonly policies: readonly string[] | null;
  readonly metadata: Dictionary<string> | null;
  readonly lease_duration: number;
  readonly renewable: boolean;
}

/** Of an agent's `vault` block. */
export interface VaultSettings {
  /** For whatever names none. */
  readonly namespace: string;
  /** Where the JWT auth method is mounted. */
  readonly loginPath: string;
  /** For a login that names none. Empty for the auth method's default. */
  readonly loginRole: string;
}

/** What is used of `sys/health`. */
export interface VaultHealth {
  readonly version: string;
  readonly cluster_id?: string;
  readonly cluster_name?: string;
}

export class Vault {
  readonly settings: VaultSettings;
  readonly #peer: HttpPeer;

  constructor(peer: HttpPeer, settings: VaultSettings) {
    this.settings = settings;
    this.#peer = peer;
  }

  /** It answers whether or not it is sealed or on standby, and only outside any namespace. */
  async health(signal: AbortSignal): Promise<VaultHealth> {
    const reply = await this.#peer.send(
      { method: "GET", path: "/v1/sys/health", timeoutMs: TIMEOUT_MS },
      signal,
    );
    const health = jsonIn("Vault", reply);
    if (isDictionary(health) && typeof health["version"] === "string")
      return health as unknown as VaultHealth;
    throw new PeerRefusal("Vault", reply, errorsIn(reply) || "it has no version");
  }

  /** Null for a reply with no body. Throws a `PeerRefusal` for anything but success. */
  async call<T = VaultSecret>(call: VaultCall, signal: AbortSignal): Promise<T | null> {
    const { method, query, body, timeoutMs = TIMEOUT_MS } = call;
    const headers = {
      "x-vault-request": "true",
      "x-vault-token": call.token || undefined,
      "x-vault-namespace": call.namespace || this.settings.namespace || undefined,
    };
    const path = `/v1/${escapePath(call.path)}`;
    const reply = await this.#peer.send({ method, path, query, headers, body, timeoutMs }, signal);
    // A standby sends callers on only if it is told not to forward. The next try may reach the active one.
    if (reply.status === 307)
      throw new DroverError("unavailable", "Vault is on standby and does not forward requests");
    if (reply.status >= 300) throw new PeerRefusal("Vault", reply, errorsIn(reply));
    return jsonIn("Vault", reply) as T | null;
  }

  close(): void {
    this.#peer.close();
  }
}

/** Only `errors` is safe to show: the rest of a body may be a secret's. */
function errorsIn(reply: PeerReply): string {
  try {
    const body = jsonIn("Vault", reply);
    return isDictionary(body) && Array.isArray(body["errors"]) ? body["errors"].join("; ") : "";
  } catch {
    return "";
  }
}
