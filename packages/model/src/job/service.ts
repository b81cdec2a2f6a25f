// What a group or a task offers to others, under a name that they can look up.
import { quote } from "@drover/base";
import {
  about,
  block,
  bool,
  type Infer,
  int,
  isZero,
  many,
  one,
  oneOf,
  type Problem,
  string,
  stringMap,
  strings,
} from "../schema/index.js";
import { Check, CheckRestart, ON_UPDATE, THRESHOLDS } from "./check.js";
import { ServiceIdentity } from "./consul-identity.js";
import { ONE_CLUSTER } from "./consul.js";
import { connectField } from "./connect/connect.js";
import { serviceNameIn, serviceTaskIn } from "./service-name.js";

const MOST_CHECKS = 100;
const METHODS = /^(|GET|HEAD|POST|PUT|PATCH|DELETE|CONNECT|OPTIONS|TRACE|.*\$\{.*)$/i;

const Weights = block("weights", {
  Passing: int({ min: 0 }).zeroMeansUnset().default(1).spelledAs(0),
  Warning: int({ min: 0 }).zeroMeansUnset().default(1).spelledAs(0),
});

const fields = block("service", {
  Name: string().rewritten(serviceNameIn),
  Provider: oneOf("consul", "nomad").default("consul"),
  PortLabel: string().hcl("port"),
  Address: string(),
  AddressMode: oneOf("auto", "host", "alloc", "alloc_ipv6", "driver").default("auto"),
  Tags: strings(),
  CanaryTags: strings(),
  Meta: stringMap(),
  CanaryMeta: stringMap(),
  Checks: many(Check, { most: MOST_CHECKS }).diffAs("Check").pairedBy("Name"),
  /** These three are only what its checks have unless they say otherwise. */
  TaskName: string().default(serviceTaskIn).hcl("task"),
  OnUpdate: oneOf(...ON_UPDATE).default("require_healthy"),
  CheckRestart: one(CheckRestart).onlyInherited(),

  Weights: one(Weights),
  TaggedAddresses: stringMap(),
  EnableTagOverride: bool(),
  Cluster: string().refused().unless("default").because(ONE_CLUSTER),
  Namespace: string().serverOwned(),
  Connect: connectField,
  Identity: one(ServiceIdentity),
  /** What Consul takes it for, such as "api-gateway". A `gateway` block implies it. */
  Kind: string(),
});
export type Service = Infer<typeof fields>;

export const Service = fields.check(
  function* isALabel({ Name }) {
    if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/i.test(Name.replaceAll(/\$\{[^}]+\}/g, "x"))) return;
    yield about(
      "Name",
      `Service name must be valid per RFC 1123 and can contain only alphanumeric characters or dashes and must be no longer than 63 characters: ${quote(Name)}`,
    );
  },
  function* hasOneAddress({ Address, AddressMode }) {
    if (Address !== "" && AddressMode !== "auto")
      yield about("AddressMode", 'Service address_mode must be "auto" if address is set.');
  },
  function* givesChecksAPort({ Name, PortLabel, Checks }) {
    const message = `check requires a port but neither check nor service ${quote(Name)} have a port.`;
    for (const [i, check] of Checks.entries())
      if (check.Type !== "script" && !check.PortLabel && !PortLabel) yield { path: ["Checks", i], message };
  },
  function* exposesThroughASidecar({ Provider, Connect: connect, Checks }) {
    for (const [i, { Expose, Type }] of Checks.entries()) {
      if (!Expose || Provider === "nomad") continue;
      const path = ["Checks", i, "Expose"];
      if (!connect?.SidecarService)
        yield { path, message: "An exposed check requires use of sidecar_service." };
      else if (Type === "script") yield { path, message: "expose may only be set on HTTP or gRPC checks." };
    }
  },
  function* suitsItsProvider(service) {
    if (service.Provider !== "nomad") return;
    if (service.Connect) yield about("Connect", "Service with provider nomad cannot include Connect blocks.");
    for (const [i, check] of service.Checks.entries())
      for (const problem of refusedNatively(check))
        yield { ...problem, path: ["Checks", i, ...problem.path] };
    yield* lostWithoutConsul(service);
  },
);

function* refusedNatively(check: Check): Iterable<Problem> {
  const onlyConsul = (key: string, what: string): Problem =>
    about(key, `${what} may only be set for Consul service checks.`);
  for (const [key, name] of THRESHOLDS) if (check[key] > 0) yield onlyConsul(key, name);
  if (check.Expose) yield onlyConsul("Expose", "expose");
  if (check.AddressMode === "driver") yield onlyConsul("AddressMode", "address_mode = driver");
  if (check.OnUpdate === "ignore_warnings")
    yield about("OnUpdate", "on_update may only be set to ignore_warnings for Consul service checks.");
  if (check.CheckRestart?.IgnoreWarnings)
    yield about("CheckRestart", "ignore_warnings on check_restart only supported for Consul service checks.");
  if (check.Type === "http" && !METHODS.test(check.Method))
    yield about("Method", `method type ${quote(check.Method)} not supported in Nomad http check.`);
  if (check.InitialStatus) {
    const message = 'initial_status has no effect with provider "nomad": a check starts as pending.';
    yield { path: ["InitialStatus"], message, isWarning: true };
  }
}

/** A warning for each setting that the native catalogue has no place for. */
export function* lostWithoutConsul(service: Service): Iterable<Problem> {
  const lost = (name: string, ...path: Problem["path"]): Problem => ({
    path,
    message: `${name} has no effect in the native catalogue of services.`,
    isWarning: true,
  });
  if (service.Identity) yield lost("identity", "Identity");
  if (service.Kind) yield lost("kind", "Kind");
  if (service.Weights) yield lost("weights", "Weights");
  if (!isZero(service.TaggedAddresses)) yield lost("tagged_addresses", "TaggedAddresses");
  if (service.EnableTagOverride) yield lost("enable_tag_override", "EnableTagOverride");
  for (const [i, { Notes }] of service.Checks.entries()) if (Notes) yield lost("notes", "Checks", i, "Notes");
}

/** The number, if that is what stands in place of a port's label. */
export function portNumberIn(label: string): number | undefined {
  return /^\d{1,5}$/.test(label) && Number(label) >= 1 && Number(label) <= 65_535 ? Number(label) : undefined;
}
