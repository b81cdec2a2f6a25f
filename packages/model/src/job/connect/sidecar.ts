// The proxy that stands beside a service in Consul's mesh: what Consul is told of it, and the task that runs it.
import {
  about,
  block,
  bool,
  duration,
  freeForm,
  type Infer,
  int,
  many,
  one,
  oneOf,
  opaque,
  string,
  stringMap,
  strings,
  type Written,
} from "../../schema/index.js";
import { Identity } from "../identity.js";
import { Logs } from "../logs.js";
import { Resources } from "../resources.js";
import { VolumeMount } from "../volume.js";

const PORTS = { min: 0, max: 65_535 };

export const Upstream = block("upstreams", {
  DestinationName: string().required(),
  DestinationNamespace: string(),
  DestinationPeer: string(),
  DestinationPartition: string(),
  DestinationType: oneOf("service", "prepared_query"),
  Datacenter: string(),
  LocalBindAddress: string(),
  LocalBindPort: int(PORTS),
  LocalBindSocketPath: string(),
  LocalBindSocketMode: string(),
  MeshGateway: one(block("mesh_gateway", { Mode: oneOf("local", "remote", "none") })),
  Config: freeForm(),
}).check(function* listensSomewhere({ LocalBindPort, LocalBindSocketPath }) {
  if ((LocalBindPort === 0) === (LocalBindSocketPath === ""))
    yield about("LocalBindPort", "It needs either local_bind_port or local_bind_socket_path.");
});
export type Upstream = Infer<typeof Upstream>;

const ExposedPath = block("path", {
  Path: string().required(),
  Protocol: string(),
  LocalPathPort: int(PORTS),
  /** A port's label. */
  ListenerPort: string().required(),
});
export type ExposedPath = Infer<typeof ExposedPath>;

const Expose = block("expose", {
  Paths: many(ExposedPath)
    .zeroMeansUnset()
    .default((context) => (context.enclosing("expose")["Path"] ?? []) as Written<typeof ExposedPath>[]),
  /** As tools that were built for Nomad 1.3 spell it. */
  Path: many(ExposedPath).hcl(false).onlyInherited(),
});

const TransparentProxy = block("transparent_proxy", {
  UID: string(),
  OutboundPort: int(PORTS),
  ExcludeInboundPorts: strings(),
  ExcludeOutboundPorts: opaque(),
  ExcludeOutboundCIDRs: strings().hcl("exclude_outbound_cidrs"),
  ExcludeUIDs: strings().hcl("exclude_uids"),
  NoDNS: bool(),
});

export const SidecarProxy = block("proxy", {
  LocalServiceAddress: string(),
  LocalServicePort: int(PORTS),
  Upstreams: many(Upstream).diffAs("ConsulUpstreams").pairedBy("DestinationName"),
  Expose: one(Expose).inherits("proxy", "ExposeConfig"),
  /** As tools that were built for Nomad 1.3 spell it. */
  ExposeConfig: one(Expose).hcl(false).onlyInherited(),
  Config: freeForm(),
  TransparentProxy: one(TransparentProxy)
    .refused()
    .because("It needs the consul-cni plugin, which drover does not run. Declare upstreams instead."),
});
export type SidecarProxy = Infer<typeof SidecarProxy>;

export const SidecarService = block("sidecar_service", {
  /** With none it has its service's. */
  Tags: strings(),
  Meta: stringMap(),
  /** The label of the port that the proxy listens on. */
  Port: string().replacesTask(),
  Proxy: one(SidecarProxy).diffAs("ConsulProxy").replacesTask(),
  /** Consul numbers a sidecar's checks, and would keep the old ones. */
  DisableDefaultTCPCheck: bool().replacesTask(),
});
export type SidecarService = Infer<typeof SidecarService>;

/** It lies over the task that runs Envoy. As in Nomad, its defaults are those of any task, and lie over it too. */
export const SidecarTask = block("sidecar_task", {
  Name: string(),
  Driver: string(),
  User: string(),
  Config: freeForm(),
  Env: stringMap(),
  Meta: stringMap(),
  Resources: one(Resources).default({}),
  LogConfig: one(Logs).default({}),
  KillSignal: string(),
  KillTimeout: duration().default("5s").zeroMeansUnset(),
  ShutdownDelay: duration().default(0),
  VolumeMounts: many(VolumeMount).diffAs("VolumeMount"),
  Identities: many(Identity).diffAs("Identity"),
});
export type SidecarTask = Infer<typeof SidecarTask>;
