// Asking the scheduler why, and what if; and having it put services back in balance.
import {
  about,
  type Field,
  type Forecast,
  int,
  opaque,
  type Rebalance,
  type RebalanceOutcome,
  string,
  strings,
  type WrittenJob,
} from "@drover/model";
import type { Permission } from "../access/permission.js";
import { blocking, json, namespaced, type Operation, requestBody } from "../operation.js";
import { required, text } from "../params.js";
import type { JobExplanation } from "../views/explanations.js";
import type { Receipt } from "../views/jobs.js";

/** How long a server spends on one question. */
export const REHEARSAL_MS = 60_000;
const MOST_ADDED_NODES = 10_000;

const ponders = { kind: "server", consults: REHEARSAL_MS } as const;
/** Their answers name nodes. */
const ofOperators = { permission: "operator:read", alsoNeeds: (): Permission => "node:read" } as const;

export const foresightOperations = {
  /** What it says of nodes needs the policy `node { policy = "read" }`, and stderr needs `read-logs`. */
  "jobs.why": {
    ...ponders,
    route: "GET /v1/job/*id/why",
    permission: "namespace:read-job",
    alsoNeeds: ({ node }) => (node ? "node:read" : undefined),
    /** `node` is a name, or the start of an ID. */
    params: { ...namespaced, id: required(), node: text() },
    returns: json<JobExplanation>(),
  },
  /** It changes nothing. A `Job` needs `plan-job` too. */
  "simulations.whatIf": {
    ...ponders,
    ...ofOperators,
    route: "PUT /v1/operator/what-if",
    params: { namespace: text() },
    body: requestBody({
      LoseNodes: strings(),
      /** A filter. */
      Lose: string(),
      DrainNodes: strings(),
      AddNodes: int({ min: 0, max: MOST_ADDED_NODES }),
      Like: string(),
      Job: opaque() as Field<WrittenJob, WrittenJob | undefined>,
      /** A property, such as `meta.rack`. The nodes with each of its values are lost in turn. */
      Each: string(),
    }).check(function* ({ AddNodes, Like }) {
      if (AddNodes > 0 !== (Like !== "")) yield about("Like", "AddNodes and Like go together.");
    }),
    returns: json<Forecast>(),
  },
  "rebalance.plan": {
    ...ponders,
    ...ofOperators,
    route: "GET /v1/operator/rebalance/plan",
    params: {},
    returns: json<RebalanceOutcome>(),
  },
  /** The latest, or null if there has been none. */
  "rebalance.read": {
    ...ofOperators,
    kind: "read",
    route: "GET /v1/operator/rebalance",
    params: blocking,
    returns: json<Rebalance | null>(),
  },
  /** The leader carries it out. While one is under way, that one is the answer. */
  "rebalance.start": {
    kind: "write",
    route: "PUT /v1/operator/rebalance",
    permission: "operator:write",
    params: {},
    returns: json<Receipt & Pick<Rebalance, "CreateIndex">>(),
  },
  "rebalance.cancel": {
    kind: "write",
    route: "DELETE /v1/operator/rebalance",
    permission: "operator:write",
    params: {},
    returns: json<Receipt & { readonly Canceled: boolean }>(),
  },
} as const satisfies Record<string, Operation>;
