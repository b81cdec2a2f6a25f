// The identities with which services and tasks log in to Consul.
import { about, block, bool, duration, type Infer, oneOf, string, strings } from "../schema/index.js";
import type { Identity } from "./identity.js";

export const CONSUL_TASK_IDENTITY = "consul_default";
const NOT_EXPOSED = "No task is given a service's token.";

export const ServiceIdentity = block("identity", {
  /** Servers set these two, whatever is submitted. */
  Name: string(),
  ServiceName: string(),
  Audience: strings().hcl("aud"),
  /** With 0 its tokens never expire. */
  TTL: duration(),
  ChangeMode: oneOf("noop", "restart", "signal").ignored().because(NOT_EXPOSED),
  ChangeSignal: string().ignored().because(NOT_EXPOSED),
  Env: bool().ignored().because(NOT_EXPOSED),
  File: bool().ignored().because(NOT_EXPOSED),
  Filepath: string().ignored().because(NOT_EXPOSED),
}).check(function* ({ Audience }) {
  if (Audience.length === 0 || Audience.includes(""))
    yield about(
      "Audience",
      'Service identity must provide at least one target aud value, such as "consul.io".',
    );
});
export type ServiceIdentity = Infer<typeof ServiceIdentity>;

/** From the service as it is written, before any interpolation. */
export function serviceIdentityName(
  { Name, PortLabel }: { readonly Name: string; readonly PortLabel: string },
  taskName = "",
): string {
  return `consul-service_${taskName && `${taskName}-`}${Name}-${PortLabel}`;
}

export function consulIdentityOf(task: { readonly Identities: readonly Identity[] }): Identity | undefined {
  return task.Identities.find(({ Name }) => Name === CONSUL_TASK_IDENTITY);
}
