// The local Consul agent's HTTP API. The other files of this package are its endpoints, by topic.
import {
  type Clock,
  type Dictionary,
  type HttpPeer,
  jsonIn,
  PeerRefusal,
  type PeerRequest,
  toMillis,
} from "@drover/base";
import type { ConsulSettings } from "./settings.js";

/** A licence can be added while Consul runs. */
const ABILITIES_LAST_MS = 60_000;

/** The secret of the token that a call with none is given. */
export const ANONYMOUS_TOKEN = "anonymous";

/** Whom a call is made as, and where. What is empty or left out is the agent's own. */
export interface ConsulCaller {
  readonly token?: string | undefined;
  readonly namespace?: string | undefined;
}

export interface ConsulCall extends ConsulCaller, Pick<PeerRequest, "method" | "path" | "query" | "body"> {
  /** The endpoint knows no namespaces, so not even the agent's is sent. */
  readonly isGlobal?: boolean;
  readonly timeoutMs?: number;
}

export interface ConsulReply<T> {
  readonly value: T;
  /** 0 unless the endpoint can block. */
  readonly index: number;
}

/** What is used of `/v1/agent/self`. */
export interface AgentSelf {
  readonly Config: {
    readonly Datacenter: string;
    readonly NodeName: string;
    readonly Revision: string;
    readonly Server: boolean;
    readonly Version: string;
    readonly Partition?: string;
  };
  readonly DebugConfig?: Dictionary<unknown>;
  readonly Member?: { readonly Addr?: string };
  readonly Stats?: { readonly license?: { readonly features?: string } };
  readonly xDS?: { readonly SupportedProxies?: Dictionary<readonly string[]> } | null;
}

export class Consul {
  readonly settings: ConsulSettings;
  readonly #clock: Clock;
  readonly #peer: HttpPeer;
  #known: { readonly hasNamespaces: boolean; readonly atMs: number } | undefined;

  constructor(clock: Clock, peer: HttpPeer, settings: ConsulSettings) {
    this.settings = settings;
    this.#clock = clock;
    this.#peer = peer;
  }

  /** Throws a `PeerRefusal` for anything but success. */
  async call<T>(call: ConsulCall, signal: AbortSignal): Promise<ConsulReply<T>> {
    return (await this.#send(call, [], signal)) as ConsulReply<T>;
  }

  /** For what may not exist. That too has an index to wait on. */
  async find<T>(call: ConsulCall, signal: AbortSignal): Promise<ConsulReply<T | null>> {
    return (await this.#send(call, [404], signal)) as ConsulReply<T | null>;
  }

  async describe(signal: AbortSignal): Promise<AgentSelf> {
    const { value } = await this.call<AgentSelf>(
      { method: "GET", path: "/v1/agent/self", isGlobal: true },
      signal,
    );
    this.#known = { hasNamespaces: hasNamespaces(value), atMs: this.#clock.monotonicMs() };
    return value;
  }

  async hasNamespaces(signal: AbortSignal): Promise<boolean> {
    const known = this.#known;
    if (known && this.#clock.monotonicMs() - known.atMs < ABILITIES_LAST_MS) return known.hasNamespaces;
    return hasNamespaces(await this.describe(signal));
  }

  /** What a call that asks for `wanted` is sent with. Empty where Consul has none, since it would refuse any. */
  async namespaceFor(wanted: string | undefined, signal: AbortSignal): Promise<string> {
    const namespace = wanted || this.settings.namespace;
    return namespace !== "" && (await this.hasNamespaces(signal)) ? namespace : "";
  }

  close(): void {
    this.#peer.close();
  }

  async #send(call: ConsulCall, absences: number[], signal: AbortSignal): Promise<ConsulReply<unknown>> {
    const { token, auth, timeout } = this.settings;
    const { method, path, body, timeoutMs = toMillis(timeout) } = call;
    const ns = call.isGlobal ? "" : await this.namespaceFor(call.namespace, signal);
    const headers = {
      "x-consul-token": call.token || token || undefined,
      authorization: auth ? `Basic ${Buffer.from(auth).toString("base64")}` : undefined,
    };
    const query = { ns: ns || undefined, ...call.query };
    const reply = await this.#peer.send({ method, path, query, headers, body, timeoutMs }, signal);
    const index = Number(reply.headers["x-consul-index"]) || 0;
    if (absences.includes(reply.status)) return { value: null, index };
    if (reply.status !== 200) throw new PeerRefusal("Consul", reply, reply.text);
    return { value: jsonIn("Consul", reply), index };
  }
}

export function isEnterprise(self: AgentSelf): boolean {
  return /\+(.*\.)?ent\b/.test(self.Config.Version);
}

export function hasNamespaces(self: AgentSelf): boolean {
  return isEnterprise(self) && (self.Stats?.license?.features ?? "").includes("Namespaces");
}
