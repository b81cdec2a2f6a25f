// A proxy at the edge of Consul's mesh: into it, out of it, or between datacenters.
import { quote } from "@drover/base";
import {
  about,
  block,
  bool,
  duration,
  freeForm,
  type Infer,
  int,
  many,
  named,
  one,
  oneOf,
  string,
  stringMap,
  strings,
} from "../../schema/index.js";

/** For a bind address: whichever port the allocation is given. */
export const ALLOCATED_PORT = -1;

const BindAddress = block("envoy_gateway_bind_addresses", {
  Name: string().label(),
  Address: string().required(),
  Port: int({ min: ALLOCATED_PORT, max: 65_535 }).required(),
});
export type BindAddress = Infer<typeof BindAddress>;

const GatewayProxy = block("proxy", {
  ConnectTimeout: duration().default("5s"),
  EnvoyGatewayBindTaggedAddresses: bool(),
  EnvoyGatewayBindAddresses: named(BindAddress),
  EnvoyGatewayNoDefaultBind: bool(),
  EnvoyDNSDiscoveryType: oneOf("STRICT_DNS", "LOGICAL_DNS"),
  Config: freeForm(),
});

const GatewayTls = block("tls", {
  Enabled: bool(),
  TLSMinVersion: string(),
  TLSMaxVersion: string(),
  CipherSuites: strings(),
  SDS: one(block("sds", { ClusterName: string(), CertResource: string() })),
});

const headerChanges = { Add: stringMap(), Set: stringMap(), Remove: strings() };

const IngressService = block("service", {
  Name: string().required(),
  Hosts: strings(),
  TLS: one(GatewayTls),
  RequestHeaders: one(block("request_headers", headerChanges)),
  ResponseHeaders: one(block("response_headers", headerChanges)),
  MaxConnections: int({ min: 0 }).optional(),
  MaxPendingRequests: int({ min: 0 }).optional(),
  MaxConcurrentRequests: int({ min: 0 }).optional(),
});

const Listener = block("listener", {
  Port: int({ min: 0, max: 65_535 }).required(),
  Protocol: oneOf("tcp", "http", "http2", "grpc").default("tcp"),
  Services: many(IngressService).required().diffAs("ConsulIngressService").pairedBy("Name"),
}).check(function* routesByWhatItsProtocolShows({ Protocol, Services }) {
  for (const [i, { Name, Hosts }] of Services.entries()) {
    const path = ["Services", i];
    const lacks = (what: string): string => `Consul Ingress Service doesn't support ${what}.`;
    if (Protocol === "tcp" && Name === "*")
      yield { path, message: lacks('wildcard name for "tcp" protocol') };
    if (Protocol === "tcp" && Hosts.length > 0)
      yield { path, message: lacks('associating hosts to a service for the "tcp" protocol') };
    else if (Name === "*" && Hosts.length > 0) yield { path, message: lacks("hosts with a wildcard name") };
  }
});

const Ingress = block("ingress", {
  TLS: one(GatewayTls),
  Listeners: many(Listener).required().diffAs("Listener"),
});

const LinkedService = block("service", {
  Name: string().required(),
  CAFile: string(),
  CertFile: string(),
  KeyFile: string(),
  SNI: string(),
}).check(function* hasWholeTls({ Name, CAFile, CertFile, KeyFile, SNI }) {
  if (CAFile === "" && (CertFile || KeyFile || SNI))
    yield about("CAFile", `TLS to ${quote(Name)} requires ca_file.`);
  if ((CertFile === "") !== (KeyFile === "")) yield "cert_file and key_file must both be set, or neither.";
});

const Terminating = block("terminating", {
  Services: many(LinkedService).required().diffAs("Service").pairedBy("Name"),
});

export const Gateway = block("gateway", {
  Proxy: one(GatewayProxy).default({}),
  Ingress: one(Ingress),
  Terminating: one(Terminating),
  Mesh: one(block("mesh", {})),
}).check(function* isOfOneKind({ Ingress: ingress, Terminating: terminating, Mesh }) {
  if ([ingress, terminating, Mesh].filter(Boolean).length !== 1)
    yield "One Consul Gateway Configuration must be set: ingress, terminating or mesh.";
});
export type Gateway = Infer<typeof Gateway>;
