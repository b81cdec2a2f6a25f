// The native catalogue of services.
import type { ServiceRegistration } from "@drover/model";
import { blocking, json, listing, namespaced, type Operation } from "../operation.js";
import { flag, type Param, required, text } from "../params.js";
import type { Receipt } from "../views/jobs.js";
import type { NamespaceServices } from "../views/services.js";

export interface Choice {
  readonly count: number;
  readonly key: string;
}

const selection: Param<Choice | null> = {
  read(sent) {
    if (!sent) return null;
    const [, count, key = ""] = /^(\d{1,9})\|(.+)$/s.exec(sent) ?? [];
    return count === undefined ? undefined : { count: Number(count), key };
  },
  write: (choice) => `${(choice as Choice).count}|${(choice as Choice).key}`,
  expects: 'a number and a key, as in "3|my-allocation"',
};

export const serviceOperations = {
  "services.list": {
    kind: "read",
    route: "GET /v1/services",
    permission: "service:read-job",
    params: { ...blocking, ...namespaced, filter: text() },
    returns: json<NamespaceServices[]>(),
  },
  "services.read": {
    kind: "read",
    route: "GET /v1/service/:name",
    permission: "service:read-job",
    params: {
      ...blocking,
      ...namespaced,
      ...listing,
      name: required(),
      /** Leaves out instances with a check that fails, or has yet to run. */
      passing: flag(),
      /** Matches the name in any case. */
      ignore_case: flag(),
      /** That many, and the same ones for the same key for as long as they last. */
      choose: selection,
    },
    returns: json<ServiceRegistration[]>(),
  },
  "services.delete": {
    kind: "write",
    route: "DELETE /v1/service/:name/*id",
    permission: "namespace:delete-service-registration",
    params: { ...namespaced, name: required(), id: required() },
    returns: json<Receipt>(),
  },
  "services.ofJob": {
    kind: "read",
    route: "GET /v1/job/*id/services",
    permission: "namespace:read-job",
    params: { ...blocking, ...namespaced, id: required() },
    returns: json<ServiceRegistration[]>(),
  },
  "services.ofAllocation": {
    kind: "read",
    route: "GET /v1/allocation/:id/services",
    permission: "allocation:read-job",
    params: { ...blocking, id: required() },
    returns: json<ServiceRegistration[]>(),
  },
} as const satisfies Record<string, Operation>;
