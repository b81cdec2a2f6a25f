// A service, in the form that Consul registers.
import { formatAddress, formatDuration, mapValues, nanos, parseAddress, seconds } from "@drover/base";
import type { CheckDefinition, ServiceDefinition } from "@drover/consul";
import { consulNamespaceOf, isZero } from "@drover/model";
import { meshDefinitionOf } from "../connect/definition.js";
import type { Owner } from "../services/offers.js";
import type { ProbeTls } from "../services/probes/prober.js";
import type { RegisteredCheck, Registration } from "../services/provider.js";
import type { ConsulHolder } from "../store/records.js";

/** Beyond a script's interval: time for the agent to restart before the check expires. */
const TTL_MARGIN = seconds(31);

export interface ConsulService {
  readonly definition: ServiceDefinition;
  /** Empty for none. */
  readonly namespace: string;
  /** Undefined if it has no identity. */
  readonly holder: ConsulHolder | undefined;
}

export function consulServiceOf(registration: Registration, owner: Owner): ConsulService {
  const { job, group, node } = owner.allocation;
  const { written, instance } = registration;
  const task = group.Tasks.find(({ Name }) => Name === owner.Task);
  return {
    definition: definitionOf(registration, owner),
    namespace: consulNamespaceOf(job, group, task) || (node.host.consul?.settings.namespace ?? ""),
    holder: written.Identity
      ? { task: owner.Task, name: written.Identity.Name, service: instance.ServiceName }
      : undefined,
  };
}

function definitionOf(registration: Registration, owner: Owner): ServiceDefinition {
  const { id, instance, checks, written } = registration;
  const mesh = meshDefinitionOf(registration, owner);
  const tagged = mapValues(written.TaggedAddresses, (text) => {
    const { host, port } = parseAddress(owner.fill(text), instance.Port);
    return { Address: host, Port: port };
  });
  return {
    ID: id,
    Name: instance.ServiceName,
    Address: ifSet(instance.Address),
    Port: ifSet(instance.Port),
    Tags: ifSet(instance.Tags),
    Meta: { ...instance.Meta, "external-source": "nomad" },
    EnableTagOverride: ifSet(written.EnableTagOverride),
    Weights: written.Weights ?? undefined,
    Checks: ifSet(checks.map(checkDefinitionOf)),
    Kind: ifSet(written.Kind),
    ...mesh,
    TaggedAddresses: ifSet({ ...mesh.TaggedAddresses, ...tagged }),
  };
}

function checkDefinitionOf(check: RegisteredCheck): CheckDefinition {
  const { id, name, written } = check;
  return {
    CheckID: id,
    Name: name,
    Status: ifSet(written.InitialStatus),
    Notes: ifSet(written.Notes),
    Timeout: formatDuration(written.Timeout),
    SuccessBeforePassing: ifSet(written.SuccessBeforePassing),
    FailuresBeforeWarning: ifSet(written.FailuresBeforeWarning),
    FailuresBeforeCritical: ifSet(written.FailuresBeforeCritical),
    ...methodOf(check),
  };
}

function methodOf({ probe, written }: RegisteredCheck): Partial<CheckDefinition> {
  if (!probe) return { TTL: formatDuration(nanos(written.Interval + TTL_MARGIN)) };
  const Interval = formatDuration(written.Interval);
  const target = formatAddress(probe.target);
  if (probe.type === "tcp") return { Interval, TCP: target };
  if (probe.type === "grpc") {
    const GRPC = probe.service ? `${target}/${probe.service}` : target;
    return { Interval, GRPC, ...(probe.tls && { GRPCUseTLS: true, ...tlsOf(probe.tls) }) };
  }
  const { url, method, headers, body, tls } = probe;
  const Method = written.Method ? method : undefined;
  return { Interval, HTTP: url, Method, Header: ifSet(headers), Body: ifSet(body), ...tlsOf(tls) };
}

function tlsOf({ serverName, skipsVerification }: ProbeTls): Partial<CheckDefinition> {
  return { TLSServerName: ifSet(serverName), TLSSkipVerify: ifSet(skipsVerification) };
}

function ifSet<T>(value: T): T | undefined {
  return isZero(value) ? undefined : value;
}
