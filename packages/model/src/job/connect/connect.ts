// How a service takes part in Consul's mesh, and how a task says which service it stands for.
import { about, block, bool, type Field, type Infer, one, type Written } from "../../schema/index.js";
import { Gateway } from "./gateway.js";
import { SidecarService, SidecarTask } from "./sidecar.js";

export const Connect = block("connect", {
  /** Its own task speaks the mesh's TLS. */
  Native: bool().replacesTask(),
  SidecarService: one(SidecarService),
  Gateway: one(Gateway).replacesTask(),
  SidecarTask: one(SidecarTask).replacesTask(),
}).check(function* takesOnePart({ Native, SidecarService: sidecar, Gateway: gateway, SidecarTask: task }) {
  if ([Native, sidecar, gateway].filter(Boolean).length !== 1)
    yield "Consul Connect must be exclusively native, make use of a sidecar, or represent a Gateway.";
  else if (Native && task)
    yield { ...about("SidecarTask", "sidecar_task has no effect on a native service."), isWarning: true };
});

// Interfaces keep their names in declaration files, where a job's type would otherwise be too long to write out.
export interface Connect extends Infer<typeof Connect> {}
export interface WrittenConnect extends Written<typeof Connect> {}
export const connectField: Field<WrittenConnect, Connect | null> = one(Connect).diffAs("ConsulConnect");

export type ConnectRole = "proxy" | "native" | "ingress" | "terminating" | "mesh";

interface Named {
  readonly Name: string;
  readonly Connect: Connect | null;
}

export type Connected<S extends Named> = S & { readonly Connect: Connect };

export function isConnected<S extends Named>(service: S): service is Connected<S> {
  return !!service.Connect;
}

export function usesConnect({ Services }: { readonly Services: readonly Named[] }): boolean {
  return Services.some(isConnected);
}

export function connectRoleOf({ Connect: connect }: Connected<Named>): ConnectRole {
  const { SidecarService: sidecar, Gateway: gateway } = connect;
  if (!gateway) return sidecar ? "proxy" : "native";
  return gateway.Ingress ? "ingress" : gateway.Terminating ? "terminating" : "mesh";
}

/** The `Kind` of the task that stands for it. */
export function taskKindFor(service: Connected<Named>): string {
  return `connect-${connectRoleOf(service)}:${service.Name}`;
}

/** The service of its group that a sidecar, gateway or native task stands for. */
export function serviceBehind<S extends Named>(
  { Kind }: { readonly Kind: string },
  { Services }: { readonly Services: readonly S[] },
): Connected<S> | undefined {
  return Kind ? Services.filter(isConnected).find((service) => taskKindFor(service) === Kind) : undefined;
}

/** What its proxy's task and port are called, unless the job says otherwise. */
export function proxyNameOf(service: Connected<Named>): string {
  return `connect-${connectRoleOf(service)}-${service.Name}`;
}

export function sidecarPortOf(service: Connected<Named>): string {
  return service.Connect.SidecarService?.Port || proxyNameOf(service);
}

/** A mesh gateway's own port is for other datacenters, and this one for its own. */
export function lanPortOf(service: Connected<Named>): string {
  return `${proxyNameOf(service)}-lan`;
}
