// Whether the node has Consul, and what it says of itself: the attributes that jobs constrain on.
import { isDeepStrictEqual } from "node:util";
import { type Dictionary, hasCode, messageOf, Notifier, waitAtMost } from "@drover/base";
import { type AgentSelf, hasNamespaces, isEnterprise } from "@drover/consul";
import { ENVOY_VERSION_ATTRIBUTE } from "../connect/envoy-meta.js";
import type { HostFacts } from "../fingerprint/host.js";
import type { ConsulParts } from "./parts.js";

/** How long an agent's start waits for an address that neither answers nor refuses. */
const FIRST_PATIENCE_MS = 250;
const WHILE_AWAY_MS = 5000;
const WHILE_THERE_MS = 30_000;
const KEY = "agent";

export interface PresenceWatcher {
  /** Whether the node has any allocation that has not ended. */
  isBusy(): boolean;
  /** That the facts have changed. */
  announce(): void;
}

export class Presence {
  readonly #parts: ConsulParts;
  readonly #doubts = new Notifier();
  #state: "unknown" | "there" | "away" | "refusing" = "unknown";

  constructor(parts: ConsulParts) {
    this.#parts = parts;
  }

  /**
   * They stand while Consul is away, across restarts too, unless the node is idle. Without them the servers would
   * stop each system job that asks for Consul.
   */
  get facts(): HostFacts | undefined {
    return this.#parts.store.consul.facts.get(KEY);
  }

  /** The first look. */
  async survey(isBusy: boolean): Promise<void> {
    const { signal } = new AbortController();
    const limit = { clock: this.#parts.world.clock, signal, timeoutMs: FIRST_PATIENCE_MS };
    await waitAtMost(limit, (inTime) => this.#look(() => isBusy, inTime));
  }

  /** For whoever has failed to reach it. */
  doubt(): void {
    if (this.#state === "there") this.#doubts.notify();
  }

  async watch(watcher: PresenceWatcher, onReturn: () => void, signal: AbortSignal): Promise<void> {
    for (;;) {
      const [state, facts] = [this.#state, this.facts];
      if (state !== "unknown")
        await this.#doubts.nextWithin(
          this.#parts.world.clock,
          state === "there" ? WHILE_THERE_MS : WHILE_AWAY_MS,
          signal,
        );
      await this.#look(() => watcher.isBusy(), signal);
      if (this.facts !== facts) watcher.announce();
      if (this.#state === "there" && state !== "there") onReturn();
    }
  }

  async #look(isBusy: () => boolean, signal: AbortSignal): Promise<void> {
    const { api, world } = this.#parts;
    try {
      const facts = factsOf(await api.describe(signal), api.settings.address.usesTls);
      if (this.#state !== "there")
        world.log.info({ version: facts.attributes["consul.version"] }, "found Consul");
      this.#state = "there";
      this.#keep(facts);
    } catch (error) {
      signal.throwIfAborted();
      this.#miss(error);
      if (this.facts && !isBusy()) this.#keep(undefined);
    }
  }

  #miss(error: unknown): void {
    const { world, isExpected } = this.#parts;
    const state = hasCode(error, "forbidden") ? "refusing" : "away";
    if (state === this.#state) return;
    this.#state = state;
    const problem = messageOf(error);
    if (state === "refusing")
      world.log.warn(
        { problem },
        "Consul refuses to describe itself, so jobs that need it will not be placed here: set consul.token to a token with agent:read",
      );
    else world.log[isExpected || this.facts ? "warn" : "debug"]({ problem }, "Consul does not answer");
  }

  #keep(facts: HostFacts | undefined): void {
    if (!isDeepStrictEqual(facts, this.facts)) this.#parts.store.consul.facts.set(KEY, facts);
  }
}

function factsOf(self: AgentSelf, usesTls: boolean): HostFacts {
  const { Config: config, DebugConfig: debug = {} } = self;
  if (typeof config?.Version !== "string") throw new Error("what answers at its address is not Consul");
  const found = {
    "consul.version": config.Version,
    "consul.revision": config.Revision,
    "consul.sku": isEnterprise(self) ? "ent" : "oss",
    "consul.server": config.Server,
    "consul.datacenter": config.Datacenter,
    "consul.segment": debug["SegmentName"],
    "consul.partition": isEnterprise(self) ? config.Partition || "default" : undefined,
    "consul.connect": debug["ConnectEnabled"],
    // Since 1.14, gRPC over TLS has a port of its own.
    "consul.grpc": (usesTls ? debug["GRPCTLSPort"] : undefined) ?? debug["GRPCPort"],
    [ENVOY_VERSION_ATTRIBUTE]: self.xDS?.SupportedProxies?.["envoy"]?.[0],
    "consul.ft.namespaces": hasNamespaces(self),
    "consul.dns.port": debug["DNSPort"],
    "unique.consul.dns.addr": dnsAddressIn(debug, self.Member?.Addr),
    "unique.consul.name": config.NodeName,
  };
  const texts = Object.entries(found).flatMap(([name, value]) =>
    typeof value === "string" || typeof value === "number" || typeof value === "boolean"
      ? [[name, String(value)] as const]
      : [],
  );
  return {
    attributes: Object.fromEntries(texts),
    links: { consul: `${config.Datacenter}.${config.NodeName}` },
  };
}

/** One that a task in a network of its own can reach. */
function dnsAddressIn(
  { DNSAddrs: listeners }: Dictionary<unknown>,
  own: string | undefined,
): string | undefined {
  return (Array.isArray(listeners) ? listeners : [])
    .map((listener) => /^\w+:\/\/\[?(.*?)\]?:\d+$/.exec(String(listener))?.[1])
    .map((host) => (host === "0.0.0.0" || host === "::" ? own : host))
    .find((host) => host && !/^(127\.|::1$)/.test(host));
}
