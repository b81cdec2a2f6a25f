// Closing a node to new work, and emptying it. What moves when is for the leader's drainer to decide.
import { after, type Dictionary, DroverError, present, toTimestamp } from "@drover/base";
import {
  type Allocation,
  deadlineOf,
  type DrainRecord,
  type DrainSpec,
  type Eligibility,
  isTerminal,
  type Node,
} from "@drover/model";
import { isSpared, yetToLeave } from "../drains.js";
import { displace, isBatch } from "./allocations.js";
import type { Transaction } from "./command.js";
import { evaluateEach } from "./evaluations.js";
import { type OfNode, putWithEvent, requireNode } from "./nodes.js";

interface Annotated extends OfNode {
  /** Null keeps what the drain has. */
  readonly Meta: Dictionary<string> | null;
  readonly AccessorID?: string;
}

interface Eviction {
  readonly AllocationIDs: readonly string[];
  /** Whether they go because the deadline has passed, and not because it is their turn. */
  readonly AreOverdue: boolean;
  /** Those of them that were pending, and so may have been let go out of turn. */
  readonly WerePending?: readonly string[];
}

export const drainCommands = {
  "node.setEligibility"(tx: Transaction, body: OfNode & { readonly Eligibility: Eligibility }): null {
    const node = requireNode(tx, body.NodeID);
    if (node.Drain && body.Eligibility === "eligible") {
      const message = "can not set node's scheduling eligibility to eligible while it is draining";
      throw new DroverError("conflict", message, { hint: "Cancel the drain first." });
    }
    setEligibility(tx, node, body.Eligibility);
    return null;
  },

  /** A drain that is under way takes the new terms, and its deadline runs from now. */
  "drain.start"(
    tx: Transaction,
    { NodeID, Spec, Meta, AccessorID = "" }: Annotated & { readonly Spec: DrainSpec },
  ): null {
    const node = requireNode(tx, NodeID);
    const { Deadline, IgnoreSystemJobs } = Spec;
    const ongoing = node.Drain ? node.LastDrain : null;
    const UpdatedAt = toTimestamp(tx.now);
    const StartedAt = ongoing?.StartedAt ?? UpdatedAt;
    const ForceDeadline = Deadline > 0 ? toTimestamp(after(tx.now, Deadline)) : null;
    const draining: Node = {
      ...node,
      SchedulingEligibility: "ineligible",
      Drain: true,
      DrainStrategy: { Deadline, IgnoreSystemJobs, ForceDeadline, StartedAt },
      LastDrain: { Status: "draining", StartedAt, UpdatedAt, AccessorID, Meta: Meta ?? ongoing?.Meta ?? {} },
    };
    announce(tx, draining, `Node drain strategy ${ongoing ? "updated" : "set"}`);
    return null;
  },

  /** What has been marked to migrate still does. */
  "drain.cancel"(tx: Transaction, body: Annotated & { readonly MarkEligible: boolean }): null {
    const node = requireNode(tx, body.NodeID);
    const SchedulingEligibility = body.MarkEligible ? "eligible" : node.SchedulingEligibility;
    if (!node.Drain) setEligibility(tx, node, SchedulingEligibility);
    else announce(tx, { ...ended(tx, node, "canceled", body), SchedulingEligibility }, "Node drain disabled");
    return null;
  },

  /** Marks allocations to migrate, unless their drain has ended or been given easier terms, or they have begun to serve. */
  "drain.evict"(tx: Transaction, { AllocationIDs, AreOverdue, WerePending }: Eviction): null {
    const idle = new Set(AreOverdue ? [] : WerePending);
    const moving: Allocation[] = [];
    for (const id of AllocationIDs) {
      const allocation = tx.allocations.get(id);
      const strategy = allocation && tx.nodes.get(allocation.NodeID)?.DrainStrategy;
      if (!strategy || isTerminal(allocation) || (AreOverdue && tx.now < deadlineOf(strategy))) continue;
      if (isSpared(tx, allocation, strategy) || (idle.has(id) && allocation.ClientStatus !== "pending"))
        continue;
      displace(tx, allocation);
      if (!isBatch(tx, allocation)) moving.push(allocation);
    }
    evaluateEach(tx, moving, "node-drain");
    return null;
  },

  /** Does nothing unless the node is draining, and is empty. It stays ineligible. */
  "drain.complete"(tx: Transaction, { NodeID }: OfNode): null {
    const node = tx.nodes.get(NodeID);
    if (!node?.DrainStrategy || yetToLeave(tx, node).length > 0) return null;
    const details = deadlineOf(node.DrainStrategy) <= tx.now ? { deadline_reached: "true" } : null;
    announce(tx, ended(tx, node, "complete", { Meta: null }), "Node drain complete", details);
    return null;
  },
};

function setEligibility(tx: Transaction, node: Node, SchedulingEligibility: Eligibility): void {
  if (node.SchedulingEligibility === SchedulingEligibility) return;
  const Message = `Node marked as ${SchedulingEligibility} for scheduling`;
  putWithEvent(tx, { ...node, SchedulingEligibility }, { Subsystem: "Cluster", Message, Details: null });
}

function ended(
  tx: Transaction,
  node: Node,
  Status: DrainRecord["Status"],
  given: Omit<Annotated, "NodeID">,
): Node {
  const last = present(node.LastDrain, "a draining node has a record of its drain");
  const LastDrain = {
    ...last,
    Status,
    UpdatedAt: toTimestamp(tx.now),
    AccessorID: given.AccessorID ?? last.AccessorID,
    Meta: given.Meta ?? last.Meta,
  };
  return { ...node, Drain: false, DrainStrategy: null, LastDrain };
}

function announce(
  tx: Transaction,
  node: Node,
  Message: string,
  Details: Dictionary<string> | null = null,
): void {
  putWithEvent(tx, node, { Subsystem: "Drain", Message, Details });
}
