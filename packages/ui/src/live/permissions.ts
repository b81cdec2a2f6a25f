// Foretells what the servers would refuse, from the permission that each operation declares. They still judge.
import { isConfining, type Rights } from "@drover/acl";
import type { Capability } from "@drover/model";
import type { OperationName, Signatures } from "@drover/sdk/browser";

export interface Subject {
  /** Left out, or `*`, any will do. */
  readonly namespace?: string;
  /** Of a variable. */
  readonly path?: string;
  /** Of a task. */
  readonly driver?: string;
}

const AREAS = { agent: "Agent", node: "Node", operator: "Operator", plugin: "Plugin" } as const;

/** In a sentence; undefined if nothing is lacking. */
export function lackOf(
  rights: Rights,
  permission: Signatures[OperationName]["permission"],
  { namespace = "*", path, driver }: Subject = {},
): string | undefined {
  const [kind = "", wanted = ""] = permission.split(":");
  const unless = (holds: boolean, what: string): string | undefined =>
    holds ? undefined : `This needs ${what}.`;
  if (rights.isManagement || kind === "anyone" || kind === "bearer") return undefined;
  if (kind === "management") return unless(false, "a management token");
  if (Object.hasOwn(AREAS, kind))
    return unless(
      rights.over(AREAS[kind as keyof typeof AREAS], wanted as "read"),
      `the policy ${kind} { policy = "${wanted}" }`,
    );
  if (kind === "variable") {
    const capability = wanted as Capability<"variable">;
    const holds =
      path === undefined ? rights.onSomeVariable(capability) : rights.onVariable(namespace, path, capability);
    return unless(holds, `the variable capability ${wanted}`);
  }
  const inNamespace = (capability: Capability<"namespace">): string | undefined =>
    unless(
      namespace === "*" ? rights.inSomeNamespace(capability) : rights.inNamespace(namespace, capability),
      `the capability ${capability}`,
    );
  const reachesNode = kind === "task" && driver !== undefined && !isConfining(driver);
  return (
    inNamespace(wanted as Capability<"namespace">) ??
    (reachesNode ? inNamespace("alloc-node-exec") : undefined)
  );
}
