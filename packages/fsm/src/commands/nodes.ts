import { DroverError, toTimestamp } from "@drover/base";
import { type Fingerprint, isClientTerminal, type Node, type NodeStatus } from "@drover/model";
import type { Tables } from "../tables/tables.js";
import type { Transaction } from "./command.js";
import { evaluateEach } from "./evaluations.js";

const KEPT_EVENTS = 10;

interface Registration {
  readonly Fingerprint: Fingerprint;
  readonly SecretHash: string;
}

interface StatusChange {
  readonly NodeID: string;
  readonly Status: NodeStatus;
  /** For the node's events. */
  readonly Message: string;
}

export const nodeCommands = {
  /** Makes the node ready, with this fingerprint. */
  "node.register"(tx: Transaction, { Fingerprint: fingerprint, SecretHash }: Registration): null {
    const { ID } = fingerprint;
    requireOwner(tx, ID, SecretHash);
    const known = tx.nodes.get(ID);
    if (known) {
      const node = { ...known, ...fingerprint, ModifyIndex: tx.index };
      if (node.Status === "ready") tx.nodes.put(node);
      else setStatus(tx, node, "ready", "Node re-registered");
      return null;
    }
    const indexes = { CreateIndex: tx.index, ModifyIndex: tx.index };
    const node: Node = {
      Status: "initializing",
      StatusDescription: "",
      StatusUpdatedAt: 0,
      SchedulingEligibility: "eligible",
      Drain: false,
      Events: [],
      ...indexes,
      ...fingerprint,
    };
    tx.nodeSecrets.put({ ID, Hash: SecretHash, ...indexes });
    setStatus(tx, node, "ready", "Node registered");
    return null;
  },

  "node.status"(tx: Transaction, { NodeID, Status, Message }: StatusChange): null {
    const node = tx.nodes.get(NodeID);
    if (node && node.Status !== Status) setStatus(tx, node, Status, Message);
    return null;
  },
};

/** Whoever first registers a node's ID owns it. */
export function requireOwner(tables: Tables, nodeId: string, secretHash: string): void {
  const secret = tables.nodeSecrets.get(nodeId);
  if (!secret || secret.Hash === secretHash) return;
  throw new DroverError("forbidden", `Node ${nodeId} is already registered with another secret.`, {
    hint: "To join as a new node, start the client with an empty data_dir.",
  });
}

function setStatus(tx: Transaction, node: Node, Status: NodeStatus, Message: string): void {
  const event = { Subsystem: "Cluster", Message, Timestamp: toTimestamp(tx.now), CreateIndex: tx.index };
  tx.nodes.put({
    ...node,
    Status,
    StatusUpdatedAt: Math.floor(tx.now / 1e9),
    Events: [...node.Events, event].slice(-KEPT_EVENTS),
    ModifyIndex: tx.index,
  });
  const affected = tx.allocations.by("node", node.ID).filter((allocation) => !isClientTerminal(allocation));
  evaluateEach(tx, affected, "node-update", { NodeID: node.ID });
}
