// The services and checks that are registered with the local agent.
import { type Dictionary, PeerRefusal } from "@drover/base";
import type { Consul, ConsulCall, ConsulCaller } from "./consul.js";

export type CheckState = "passing" | "warning" | "critical";

/** Consul refuses a field that it does not know, even an empty one. So in these two, what is unset is undefined. */
export interface ServiceDefinition {
  readonly ID: string;
  readonly Name: string;
  readonly Kind?: string | undefined;
  readonly Address?: string | undefined;
  readonly Port?: number | undefined;
  readonly Tags?: readonly string[] | undefined;
  readonly Meta?: Dictionary<string> | undefined;
  readonly TaggedAddresses?: Dictionary<{ readonly Address: string; readonly Port: number }> | undefined;
  readonly EnableTagOverride?: boolean | undefined;
  readonly Weights?: { readonly Passing: number; readonly Warning: number } | undefined;
  readonly Checks?: readonly CheckDefinition[] | undefined;
  readonly Connect?: { readonly Native?: boolean; readonly SidecarService?: object } | undefined;
  readonly Proxy?: object | undefined;
}

export interface CheckDefinition {
  readonly CheckID: string;
  readonly Name: string;
  readonly Status?: string | undefined;
  readonly Notes?: string | undefined;
  readonly Interval?: string | undefined;
  readonly Timeout?: string | undefined;
  readonly TTL?: string | undefined;
  readonly TCP?: string | undefined;
  readonly HTTP?: string | undefined;
  readonly Method?: string | undefined;
  readonly Header?: Dictionary<readonly string[]> | undefined;
  readonly Body?: string | undefined;
  readonly GRPC?: string | undefined;
  readonly GRPCUseTLS?: boolean | undefined;
  readonly TLSServerName?: string | undefined;
  readonly TLSSkipVerify?: boolean | undefined;
  readonly SuccessBeforePassing?: number | undefined;
  readonly FailuresBeforeWarning?: number | undefined;
  readonly FailuresBeforeCritical?: number | undefined;
}

export interface AgentService {
  readonly Service: string;
  readonly Address: string;
  readonly Port: number;
  readonly Tags: readonly string[] | null;
  readonly Meta: Dictionary<string> | null;
}

export interface AgentCheck {
  readonly ServiceID: string;
  readonly Status: CheckState;
  readonly Output: string;
}

/** Here an empty namespace is none at all, and not the agent's: that may have changed since a service was registered. */
function placed({ token, namespace }: ConsulCaller): Pick<ConsulCall, "token" | "namespace" | "isGlobal"> {
  return { token, namespace, isGlobal: !namespace };
}

/** The checks that it had stay, with their status. Consul can replace them, but then drops an operator's too. */
export async function registerService(
  consul: Consul,
  caller: ConsulCaller,
  body: ServiceDefinition,
  signal: AbortSignal,
): Promise<void> {
  await consul.call({ method: "PUT", path: "/v1/agent/service/register", body, ...placed(caller) }, signal);
}

/** A service takes its checks and its sidecar with it. It is no error if it is gone already. */
export async function deregister(
  consul: Consul,
  caller: ConsulCaller,
  kind: "service" | "check",
  id: string,
  signal: AbortSignal,
): Promise<void> {
  const path = `/v1/agent/${kind}/deregister/${escaped(id)}`;
  await consul.call({ method: "PUT", path, ...placed(caller) }, signal).catch((error: unknown) => {
    if (!isUnknown(error)) throw error;
  });
}

/** Resolves with whether Consul has that check. */
export async function updateTtl(
  consul: Consul,
  caller: ConsulCaller,
  checkId: string,
  body: Pick<AgentCheck, "Status" | "Output">,
  signal: AbortSignal,
): Promise<boolean> {
  try {
    await consul.call(
      { method: "PUT", path: `/v1/agent/check/update/${escaped(checkId)}`, body, ...placed(caller) },
      signal,
    );
    return true;
  } catch (error) {
    if (isUnknown(error)) return false;
    throw error;
  }
}

/** By their IDs. Consul leaves out those that the agent's token may not read. */
export function agentServices(
  consul: Consul,
  namespace: string,
  signal: AbortSignal,
): Promise<Dictionary<AgentService>> {
  return listed(consul, "/v1/agent/services", namespace, signal);
}

export function agentChecks(
  consul: Consul,
  namespace: string,
  signal: AbortSignal,
): Promise<Dictionary<AgentCheck>> {
  return listed(consul, "/v1/agent/checks", namespace, signal);
}

/** Empty for a Consul that has none. */
export async function namespacesIn(consul: Consul, signal: AbortSignal): Promise<string[]> {
  if (!(await consul.hasNamespaces(signal))) return [];
  const call = { method: "GET", path: "/v1/namespaces", isGlobal: true } as const;
  const { value } = await consul.call<readonly { Name: string }[] | null>(call, signal);
  return (value ?? []).map(({ Name }) => Name);
}

export function sidecarIdOf(serviceId: string): string {
  return `${serviceId}-sidecar-proxy`;
}

async function listed<T>(
  consul: Consul,
  path: string,
  namespace: string,
  signal: AbortSignal,
): Promise<Dictionary<T>> {
  const { value } = await consul.call<Dictionary<T> | null>(
    { method: "GET", path, ...placed({ namespace }) },
    signal,
  );
  return value ?? {};
}

function escaped(id: string): string {
  return encodeURIComponent(Buffer.from(id).toString());
}

/** Older versions have only words for it, under the status 500. */
function isUnknown(error: unknown): boolean {
  const words = /Unknown (service|check)|does not (exist|have associated TTL)/;
  return error instanceof PeerRefusal && (error.status === 404 || words.test(error.message));
}
