// Has Consul's own program write the configuration that Envoy starts from, and leaves all that is needed to do
// that again by hand.
import { Backoff, type Dictionary, DroverError, formatPeerAddress, withDeadline } from "@drover/base";
import { type ConsulSettings, sidecarIdOf } from "@drover/consul";
import {
  type Connected,
  connectRoleOf,
  consulNamespaceOf,
  ENVOY_BOOTSTRAP_FILE,
  type Service,
  serviceBehind,
  serviceIdOf,
} from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import { LOG_FOLDER, SECRETS_FOLDER } from "../files/layout.js";
import type { Hook } from "../hooks.js";
import { TOOL_PATH } from "../host/tools.js";
import { writeSecret } from "../identity/exposure.js";
import { groupInterpolator } from "../tasks/environment.js";
import { circumstancesOf, pathsSeenBy } from "../tasks/run-spec.js";
import type { ProgramOutcome } from "./mesh-host.js";
import { consulAddressFor } from "./sockets.js";
import { envoyAddressesOf } from "./variables.js";

/** Consul may have yet to hear of the service, or of its token. */
const PATIENCE_MS = 60_000;
const STDERR_FILE = [...LOG_FOLDER.split("/"), "envoy_bootstrap.stderr.0"];
const LONGEST_COMPLAINT = 16 << 10;

export const envoyBootstrap: Hook<TaskContext> = {
  name: "envoy bootstrap",
  async setUp(context, signal) {
    const { node, group, folder } = context.allocation;
    const service = serviceBehind(context.task, group);
    if (!service || connectRoleOf(service) === "native") return;
    const { consul, mesh } = node.host;
    if (!consul || !mesh) throw new DroverError("invalid", "this node has no Consul");

    const [args, env] = [
      argumentsOf(context, service, consul.settings),
      environmentOf(context, consul.settings),
    ];
    const listing = JSON.stringify(Object.entries(env).map(shown), null, 2);
    await writeSecret(context, `${SECRETS_FOLDER}/.envoy_bootstrap.cmd`, `${args.join(" ")}\n`, signal);
    await writeSecret(context, `${SECRETS_FOLDER}/.envoy_bootstrap.env`, `${listing}\n`, signal);
    const configuration = await persist(context, (inTime) => mesh.runConsul(args, env, inTime), signal);
    // Envoy's image runs it as a user of its own.
    await folder.putSecret(
      [context.task.Name, SECRETS_FOLDER, ENVOY_BOOTSTRAP_FILE],
      Buffer.from(configuration),
      "",
      signal,
    );
  },
};

/** Gives what the first run that succeeds prints. What the last one complained of is kept. */
async function persist(
  { allocation: { node, folder }, meshToken }: TaskContext,
  run: (signal: AbortSignal) => Promise<ProgramOutcome>,
  signal: AbortSignal,
): Promise<string> {
  let complaint = "";
  const keepComplaint = (): Promise<void> =>
    folder.putFile(STDERR_FILE, Buffer.from(complaint), { mode: 0o644 });
  const reason = (): Error => {
    const said = complaint.trim() || "consul did not finish";
    return new DroverError(
      "unavailable",
      `error creating bootstrap configuration for Connect proxy sidecar: ${said}`,
    );
  };
  await keepComplaint();
  return withDeadline({ clock: node.world.clock, signal, timeoutMs: PATIENCE_MS, reason }, async (inTime) => {
    const backoff = new Backoff(node.world, { firstMs: 250, maxMs: 5000 });
    for (;;) {
      const { hasSucceeded, stdout, stderr } = await run(inTime);
      complaint = (meshToken ? stderr.replaceAll(meshToken, "<token>") : stderr).slice(-LONGEST_COMPLAINT);
      await keepComplaint();
      if (hasSucceeded) return stdout;
      await backoff.wait(inTime);
    }
  });
}

function argumentsOf(context: TaskContext, service: Connected<Service>, settings: ConsulSettings): string[] {
  const { allocation, task, meshToken } = context;
  const { assignment, job, group, node } = allocation;
  const role = connectRoleOf(service);
  const PortLabel = groupInterpolator(circumstancesOf(allocation))(service.PortLabel);
  const id = serviceIdOf(assignment, { Task: "", ServiceName: service.Name, PortLabel });
  const { admin, ready } = envoyAddressesOf(task, group);
  const hasNamespaces = node.fingerprint().Attributes["consul.ft.namespaces"] === "true";
  const values = {
    "grpc-addr": consulAddressFor(allocation, settings, "grpc", pathsSeenBy(context).shared),
    "http-addr": formatPeerAddress(settings.address),
    "admin-bind": admin,
    address: ready,
    "proxy-id": role === "proxy" ? sidecarIdOf(id) : id,
    gateway: role === "proxy" ? "" : role,
    token: meshToken,
    namespace: hasNamespaces ? consulNamespaceOf(job, group) || settings.namespace : "",
  };
  const flags = Object.entries(values).flatMap(([name, value]) => (value ? [`-${name}`, value] : []));
  return ["connect", "envoy", ...flags, "-bootstrap"];
}

/** Never the agent's token, which Consul would put in the file. */
function environmentOf({ allocation: { node } }: TaskContext, settings: ConsulSettings): Dictionary<string> {
  const { address, auth, caFile, certFile, keyFile, grpcCaFile, verifiesTls } = settings;
  const { PATH, CONSUL_CAPATH, CONSUL_TLS_SERVER_NAME } = node.host.environment;
  const tls = address.usesTls && {
    CONSUL_HTTP_SSL: "true",
    CONSUL_HTTP_SSL_VERIFY: String(verifiesTls),
    CONSUL_CACERT: caFile,
    CONSUL_CAPATH,
    CONSUL_CLIENT_CERT: certFile,
    CONSUL_CLIENT_KEY: keyFile,
    CONSUL_TLS_SERVER_NAME,
  };
  const all = { PATH: PATH ?? TOOL_PATH, CONSUL_HTTP_AUTH: auth, CONSUL_GRPC_CACERT: grpcCaFile, ...tls };
  return Object.fromEntries(Object.entries(all).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

function shown([name, value]: [string, string]): string {
  return `${name}=${name === "CONSUL_HTTP_AUTH" ? "<redacted>" : value}`;
}
