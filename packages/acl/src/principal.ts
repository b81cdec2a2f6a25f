// Who is asking.
import type { UnixNanos } from "@drover/base";
import type { Rules } from "@drover/model";
import { Rights } from "./rights.js";

/** All that a token stands for, as plain data. It holds no secret. */
export interface Bearer {
  /** "anyone" is everybody while ACLs are off. "anonymous" showed no token. */
  readonly Kind: "anyone" | "anonymous" | "token" | "workload" | "node";
  /** A token's accessor, or the ID of an allocation or a node. */
  readonly ID: string;
  readonly Name: string;
  readonly IsManagement: boolean;
  /** Those that exist. What a workload has without any policy comes under the name "". */
  readonly Policies: readonly { readonly Name: string; readonly RulesJSON: Rules }[];
  readonly ExpiresAt: UnixNanos | null;
}

export interface Principal extends Bearer {
  readonly rights: Rights;
}

export function principalOf(bearer: Bearer): Principal {
  const policies = bearer.Policies.map(({ RulesJSON }) => RulesJSON);
  return { rights: new Rights(policies, { isManagement: bearer.IsManagement }), ...bearer };
}

const nameless = { ID: "", Name: "", Policies: [], ExpiresAt: null };

export const ANYONE = principalOf({ Kind: "anyone", IsManagement: true, ...nameless });

/** For an operation that needs no permission, whose token is not looked at. */
export const NOBODY = principalOf({ Kind: "anonymous", IsManagement: false, ...nameless });

const NODE_PREFIX = "node:";

/** A task that its node acts for. */
export interface Ward {
  readonly allocationId: string;
  readonly task: string;
}

export interface NodeClaim {
  readonly nodeId: string;
  readonly secret: string;
  readonly ward: Ward | undefined;
}

/** What a client shows when it asks for an operation: on its own behalf, or on that of one of its tasks. */
export function nodeToken(nodeId: string, secret: string, ward?: Ward): string {
  return NODE_PREFIX + [nodeId, secret, ...(ward ? [ward.allocationId, ward.task] : [])].join(":");
}

export function readNodeToken(token: string): NodeClaim | undefined {
  if (!token.startsWith(NODE_PREFIX)) return undefined;
  // A task's name may have colons of its own.
  const [nodeId = "", secret = "", allocationId, ...task] = token.slice(NODE_PREFIX.length).split(":");
  const ward = allocationId === undefined ? undefined : { allocationId, task: task.join(":") };
  return { nodeId, secret, ward };
}
