import { DroverError, toTimestamp } from "@drover/base";
import {
  disconnectPolicy,
  type Fingerprint,
  isClientTerminal,
  isSilent,
  isTerminal,
  type JobRef,
  type Node,
  type NodeEvent,
  type NodeStatus,
  refTo,
} from "@drover/model";
import { followsNodes, specOf, systemJobs } from "../jobs.js";
import type { Tables } from "../tables/tables.js";
import type { Transaction } from "./command.js";
import { evaluateEach } from "./evaluations.js";
import { ensureNodePool } from "./node-pools.js";

const KEPT_EVENTS = 10;

interface Registration {
  readonly Fingerprint: Fingerprint;
  readonly SecretHash: string;
}

export interface OfNode {
  readonly NodeID: string;
}

export const nodeCommands = {
  /** Adds the node, or gives it this fingerprint and takes it back. */
  "node.register"(tx: Transaction, { Fingerprint: fingerprint, SecretHash }: Registration): null {
    const { ID } = fingerprint;
    requireOwner(tx, ID, SecretHash);
    ensureNodePool(tx, fingerprint.NodePool);
    const known = tx.nodes.get(ID);
    if (known) {
      const node = { ...known, ...fingerprint, ModifyIndex: tx.index };
      if (isSilent(node)) setStatus(tx, node, statusOnReturn(tx, node), "Node re-registered");
      else tx.nodes.put(node);
      return null;
    }
    const indexes = { CreateIndex: tx.index, ModifyIndex: tx.index };
    const node: Node = {
      Status: "initializing",
      StatusDescription: "",
      StatusUpdatedAt: 0,
      SchedulingEligibility: "eligible",
      Drain: false,
      DrainStrategy: null,
      LastDrain: null,
      Events: [],
      ...indexes,
      ...fingerprint,
    };
    tx.nodeSecrets.put({ ID, Hash: SecretHash, ...indexes });
    setStatus(tx, node, "ready", "Node registered");
    return null;
  },

  "node.miss"(tx: Transaction, { NodeID }: OfNode): null {
    const node = tx.nodes.get(NodeID);
    if (node && !isSilent(node)) setStatus(tx, node, statusWhileSilent(tx, node), "Node heartbeat missed");
    return null;
  },

  "node.return"(tx: Transaction, { NodeID }: OfNode): null {
    const node = tx.nodes.get(NodeID);
    if (node && isSilent(node))
      setStatus(tx, node, statusOnReturn(tx, node), "Node reregistered by heartbeat");
    return null;
  },

  "node.evaluate"(tx: Transaction, { NodeID }: OfNode): { EvalIDs: string[] } {
    const node = requireNode(tx, NodeID);
    return { EvalIDs: evaluateFor(tx, node, [...jobsOn(tx, node), ...systemJobs(tx).map(refTo)]) };
  },

  /** Forgets the node, so that its allocations are lost. A client that still runs registers anew. */
  "node.purge"(tx: Transaction, { NodeID }: OfNode): { EvalIDs: string[] } {
    const node = requireNode(tx, NodeID);
    forgetNode(tx, node);
    return { EvalIDs: evaluateFor(tx, node, jobsOn(tx, node)) };
  },
};

export function forgetNode(tx: Transaction, node: Node): void {
  tx.nodes.delete(node);
  const secret = tx.nodeSecrets.get(node.ID);
  if (secret) tx.nodeSecrets.delete(secret);
}

export function requireNode(tables: Tables, nodeId: string): Node {
  const node = tables.nodes.get(nodeId);
  if (!node) throw new DroverError("not-found", "node not found");
  return node;
}

/** It is disconnected, and not down, for as long as an allocation waits for it. */
export function statusWhileSilent(tables: Tables, { ID }: Node): NodeStatus {
  const isAwaited = tables.allocations
    .by("node", ID)
    .some((one) => !isTerminal(one) && disconnectPolicy(specOf(tables, one)).lostAfter > 0);
  return isAwaited ? "disconnected" : "down";
}

/** It takes nothing new until it has said what became of the allocations that are unknown. */
export function statusOnReturn(tables: Tables, { ID }: Node): NodeStatus {
  const owesReports = tables.allocations
    .by("node", ID)
    .some(({ ClientStatus }) => ClientStatus === "unknown");
  return owesReports ? "initializing" : "ready";
}

export function isOwner(tables: Tables, nodeId: string, secretHash: string): boolean {
  return tables.nodeSecrets.get(nodeId)?.Hash === secretHash;
}

/** Whoever first registers a node's ID owns it. */
export function requireOwner(tables: Tables, nodeId: string, secretHash: string): void {
  if (!tables.nodeSecrets.get(nodeId) || isOwner(tables, nodeId, secretHash)) return;
  throw new DroverError("forbidden", `Node ${nodeId} is already registered with another secret.`, {
    hint: "To join as a new node, start the client with an empty data_dir.",
  });
}

export function setStatus(tx: Transaction, node: Node, Status: NodeStatus, Message: string): void {
  const changed = { ...node, Status, StatusUpdatedAt: Math.floor(tx.now / 1e9) };
  putWithEvent(tx, changed, { Subsystem: "Cluster", Message, Details: null });
  const affected = jobsOn(tx, node).filter((job) => !followsNodes(tx, job));
  evaluateFor(tx, node, affected);
}

export function putWithEvent(
  tx: Transaction,
  node: Node,
  happening: Pick<NodeEvent, "Subsystem" | "Message" | "Details">,
): void {
  const event = { Timestamp: toTimestamp(tx.now), CreateIndex: tx.index, ...happening };
  tx.nodes.put({ ...node, Events: [...node.Events, event].slice(-KEPT_EVENTS), ModifyIndex: tx.index });
}

function jobsOn(tables: Tables, { ID }: Node): JobRef[] {
  return tables.allocations.by("node", ID).filter((allocation) => !isClientTerminal(allocation));
}

function evaluateFor(tx: Transaction, { ID: NodeID }: Node, jobs: readonly JobRef[]): string[] {
  return evaluateEach(tx, jobs, "node-update", { NodeID }).map(({ ID }) => ID);
}
