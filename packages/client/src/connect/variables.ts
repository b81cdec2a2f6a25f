// What the tasks of a group in the mesh are told: where their upstreams are, and for those that stand for a
// service, how to reach Consul.
import { type Dictionary, formatAddress } from "@drover/base";
import type { ConsulSettings } from "@drover/consul";
import { connectRoleOf, serviceBehind, type Task, type TaskGroup, usesConnect } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import type { TaskPaths } from "../files/layout.js";
import { envoyVersionOn } from "./envoy-meta.js";
import { consulAddressFor, hasSockets } from "./sockets.js";

type Paths = Pick<TaskPaths, "shared" | "secrets">;

/** The agent's TLS files, as a native task is given them. */
export const SHARED_TLS = [
  { setting: "caFile", variable: "CONSUL_CACERT", file: "consul_ca_file.pem" },
  { setting: "certFile", variable: "CONSUL_CLIENT_CERT", file: "consul_cert_file.pem" },
  { setting: "keyFile", variable: "CONSUL_CLIENT_KEY", file: "consul_key_file.pem" },
] as const;

/** `paths` are as the task sees them. */
export function meshVariables(context: TaskContext, paths: Paths): Dictionary<string> {
  const { allocation, task } = context;
  const { group, node } = allocation;
  if (!usesConnect(group)) return {};
  const [service, settings] = [serviceBehind(task, group), node.host.consul?.settings];
  if (!service || !settings) return upstreamVariables(group);
  const { admin, ready } = envoyAddressesOf(task, group);
  const own =
    connectRoleOf(service) === "native"
      ? nativeVariables(context, settings, paths)
      : {
          [`NOMAD_ENVOY_ADMIN_ADDR_${service.Name}`]: admin,
          [`NOMAD_ENVOY_READY_ADDR_${service.Name}`]: ready,
          NOMAD_envoy_version: envoyVersionOn(node.fingerprint()),
        };
  return {
    ...upstreamVariables(group),
    CONSUL_HTTP_ADDR: consulAddressFor(allocation, settings, "http", paths.shared),
    ...own,
  };
}

/** Each proxy of a group has its own, and the second address keeps a service's own ports free. */
export function envoyAddressesOf({ Name }: Task, { Tasks }: TaskGroup): { admin: string; ready: string } {
  const position = Tasks.findIndex((task) => task.Name === Name);
  return { admin: `127.0.0.2:${19_000 + position}`, ready: `127.0.0.1:${19_100 + position}` };
}

function upstreamVariables({ Services }: TaskGroup): Dictionary<string> {
  const upstreams = Services.flatMap(({ Connect }) => Connect?.SidecarService?.Proxy?.Upstreams ?? []);
  const entries = upstreams.flatMap(({ DestinationName: name, LocalBindAddress, LocalBindPort: port }) => {
    const host = LocalBindAddress || "127.0.0.1";
    const values = port > 0 ? { IP: host, PORT: String(port), ADDR: formatAddress({ host, port }) } : {};
    return Object.entries(values).map(([kind, value]) => [`NOMAD_UPSTREAM_${kind}_${name}`, value] as const);
  });
  return Object.fromEntries(entries);
}

function nativeVariables(
  { allocation, meshToken }: TaskContext,
  settings: ConsulSettings,
  { secrets }: Paths,
): Dictionary<string> {
  const token: Dictionary<string> = meshToken ? { CONSUL_HTTP_TOKEN: meshToken } : {};
  if (!settings.address.usesTls || !settings.sharesTls) return token;
  const files = SHARED_TLS.filter(({ setting }) => settings[setting] !== "");
  return {
    ...token,
    ...Object.fromEntries(files.map(({ variable, file }) => [variable, `${secrets}/${file}`])),
    CONSUL_HTTP_SSL: "true",
    CONSUL_HTTP_SSL_VERIFY: String(settings.verifiesTls),
    // A socket has no name to verify.
    ...(hasSockets(allocation) && { CONSUL_TLS_SERVER_NAME: "localhost" }),
  };
}
