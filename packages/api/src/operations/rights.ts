import type { Bearer } from "@drover/acl";
import type { Duration } from "@drover/base";
import { blocking, json, type Operation } from "../operation.js";

export interface BearerView extends Bearer {
  /** Whether the servers have ACLs on. */
  readonly IsEnforced: boolean;
  /** For those whose clocks may differ from the servers'. */
  readonly ExpiresIn: Duration | null;
}

export const rightsOperations = {
  /** What the request's own token stands for. It refuses a bad one even while ACLs are off. */
  "rights.read": {
    kind: "read",
    route: "GET /v1/acl/rights",
    permission: "bearer",
    params: blocking,
    returns: json<BearerView>(),
  },
} as const satisfies Record<string, Operation>;
