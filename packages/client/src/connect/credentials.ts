// Gives a sidecar, a gateway or a native task what it shows Consul: its service's token, and for the last also TLS.
import { Backoff, failing, hasCode, messageOf } from "@drover/base";
import { type Consul, knowsToken } from "@drover/consul";
import { connectRoleOf, serviceBehind } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import { SECRETS_FOLDER } from "../files/layout.js";
import type { Hook } from "../hooks.js";
import { derivedToken } from "../identity/derived.js";
import { writeSecret } from "../identity/exposure.js";
import { event, tell } from "../tasks/events.js";
import { SHARED_TLS } from "./variables.js";

const TOKEN_FILE = `${SECRETS_FOLDER}/si_token`;

export const meshCredentials: Hook<TaskContext> = {
  name: "connect",
  async setUp(context, signal) {
    const { allocation, task } = context;
    const { consul, mesh } = allocation.node.host;
    const service = serviceBehind(task, allocation.group);
    if (!service || !consul || !mesh) return;
    // As in Nomad, an agent that has no token is taken to have a Consul that asks for none.
    const token = service.Identity
      ? allocation.consul.tokenOfService(service)
      : consul.settings.token && (await serviceIdentityToken(context, consul, signal));
    context.meshToken = token || undefined;
    if (token) await writeSecret(context, TOKEN_FILE, token, signal);

    const { settings } = consul;
    if (connectRoleOf(service) !== "native" || !settings.address.usesTls || !settings.sharesTls) return;
    for (const { setting, file } of SHARED_TLS.filter((one) => settings[one.setting] !== "")) {
      const text = Buffer.from(await mesh.readFile(settings[setting])).toString();
      await writeSecret(context, `${SECRETS_FOLDER}/${file}`, text, signal);
    }
  },
  async resume(context) {
    if (context.task.Kind !== "") context.meshToken = await tokenOnFile(context);
  },
};

/** The one that it has serves again, so that a proxy can restart without the servers. Empty if ACLs are off. */
async function serviceIdentityToken(
  context: TaskContext,
  consul: Consul,
  signal: AbortSignal,
): Promise<string> {
  const known = context.meshToken ?? (await tokenOnFile(context));
  if (known && (await knowsToken(consul, known, signal).catch(() => true))) return known;
  const backoff = new Backoff(context.allocation.node.world, { firstMs: 250, maxMs: 10_000 });
  for (;;) {
    try {
      return (await derivedToken(context, "consul", signal)).Token;
    } catch (error) {
      if (!hasCode(error, "unavailable")) return failing("failed to derive a service identity token")(error);
      tell(context, event("Consul", `Waiting for a service identity token: ${messageOf(error)}`));
      await backoff.wait(signal);
    }
  }
}

/** The task can have changed it, which gains it no right that it lacked. */
async function tokenOnFile({
  allocation: { folder },
  task: { Name },
}: TaskContext): Promise<string | undefined> {
  const content = await folder.readAs(Name, `${Name}/${TOKEN_FILE}`, 64).catch(() => undefined);
  return content && /^[\da-f-]{36}$/i.exec(Buffer.from(content.data).toString())?.[0];
}
