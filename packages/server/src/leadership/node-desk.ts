// The leader's answers to what nodes say, whichever server they said it to.
import { type Dictionary, DroverError, DURATION_LIMIT, quote } from "@drover/base";
import { requireOwner } from "@drover/fsm";
import {
  type AllocationReport,
  type DrainSpec,
  type Fingerprint,
  flawInListing,
  hashOfSecret,
  isEqual,
  isSilent,
  isSoundRoll,
  type Node,
  type Petition,
  type Ruling,
} from "@drover/model";
import type { Acknowledgement, Hello, Relayed, Speaker } from "@drover/rpc";
import { deriveToken } from "../derived-tokens/derive.js";
import { answerClaim } from "../storage/claiming.js";
import type { Term } from "./commit.js";
import type { Heartbeats } from "./heartbeats.js";
import { MOST_REPORTS_PER_ENTRY, type ReportRecorder } from "./report-recorder.js";

export async function attend(
  term: Term,
  heartbeats: Heartbeats,
  recorder: ReportRecorder,
  message: Relayed,
  wanted: AbortSignal,
): Promise<Acknowledgement> {
  // As the wait for the node begins: a longer one, granted later, would outlast that.
  const TTL = heartbeats.ttl;
  if ("Hello" in message) await register(term, heartbeats, message.Hello);
  else if ("Heartbeat" in message) await renew(term, heartbeats, proven(term, message.Heartbeat));
  else if ("Reports" in message)
    await record(recorder, proven(term, message.Reports), message.Reports.Allocations, wanted);
  const ruling =
    "Ask" in message ? await rule(term, proven(term, message.Ask), message.Ask.Petition) : undefined;
  const derived =
    "Derive" in message
      ? await deriveToken(term, proven(term, message.Derive), message.Derive.Request)
      : undefined;
  const claimed =
    "Claim" in message
      ? await answerClaim(term, proven(term, message.Claim), message.Claim.Request)
      : undefined;
  return {
    TTL,
    Index: term.state.index,
    ...(ruling && { Ruling: ruling }),
    ...(derived && { Derived: derived }),
    ...(claimed && { Claimed: claimed }),
  };
}

/** The node's ID, if the secret is its own. */
function proven({ state: { tables } }: Term, { NodeID, Secret }: Speaker): string {
  if (!tables.nodes.get(NodeID))
    throw new DroverError("not-found", `Node ${quote(NodeID)} is not registered.`);
  requireOwner(tables, NodeID, hashOfSecret(Secret));
  return NodeID;
}

async function rule({ commit }: Term, NodeID: string, petition: Petition | null): Promise<Ruling> {
  if (petition && "Claim" in petition && petition.Claim.NewID !== "")
    return (await commit("remoteTask.claim", { NodeID, ...petition.Claim })).result;
  if (petition && "Stop" in petition)
    return (await commit("remoteTask.stop", { NodeID, ...petition.Stop })).result;
  if (petition && "Outcome" in petition)
    return (await commit("remoteTask.conclude", { NodeID, ...petition.Outcome })).result;
  throw new DroverError("invalid", "A petition must be a claim with a new ID, a stop or an outcome.");
}

async function register(term: Term, heartbeats: Heartbeats, hello: Hello): Promise<void> {
  const { state, commit } = term;
  const { Fingerprint: fingerprint } = hello;
  const SecretHash = hashOfSecret(hello.Secret);
  requireComplete(hello);
  requireOwner(state.tables, fingerprint.ID, SecretHash);
  heartbeats.heardFrom(fingerprint.ID);
  const known = state.tables.nodes.get(fingerprint.ID);
  if (!known || isSilent(known) || !describes(fingerprint, known))
    await commit("node.register", { Fingerprint: fingerprint, SecretHash });
  if (hello.Drain) await drain(term, fingerprint.ID, hello.Drain);
}

async function drain({ commit }: Term, NodeID: string, Spec: DrainSpec): Promise<void> {
  if (!(Math.abs(Spec.Deadline) < DURATION_LIMIT))
    throw new DroverError("invalid", `A drain cannot have the deadline ${Spec.Deadline}.`);
  await commit("drain.start", { NodeID, Spec, Meta: { message: "shutting down" } });
}

async function renew({ state, commit }: Term, heartbeats: Heartbeats, NodeID: string): Promise<void> {
  const node = state.tables.nodes.get(NodeID);
  heartbeats.heardFrom(NodeID);
  if (node && isSilent(node)) await commit("node.return", { NodeID });
}

async function record(
  recorder: ReportRecorder,
  NodeID: string,
  reports: readonly AllocationReport[],
  wanted: AbortSignal,
): Promise<void> {
  for (let from = 0; from < reports.length; from += MOST_REPORTS_PER_ENTRY) {
    const Allocations = reports.slice(from, from + MOST_REPORTS_PER_ENTRY);
    const odd = Allocations.find(
      ({ ClientStatus }) => !["pending", "running", "complete", "failed", "lost"].includes(ClientStatus),
    );
    if (odd) throw new DroverError("invalid", `A node cannot report the status ${quote(odd.ClientStatus)}.`);
    for (const { Services, Roll } of Allocations) {
      if (Roll && !isSoundRoll(Roll))
        throw new DroverError("invalid", "A node cannot report that state of a roll.");
      const flaw = Services && flawInListing(Services);
      if (flaw) throw new DroverError("invalid", `A node cannot report that listing of services: ${flaw}.`);
    }
    await recorder.record({ NodeID, Allocations }, wanted);
  }
}

/** Any part of a message can be left out on the wire, and what enters the log is read by every later leader. */
function requireComplete({ Fingerprint: fingerprint, Secret }: Hello): void {
  const { ID, NodeResources: total, ReservedResources: kept } = (fingerprint as Fingerprint | null) ?? {};
  const sizes = [total, kept].flatMap((one) => [one?.Cpu, one?.Memory, one?.Disk]);
  if ([ID, Secret, kept?.Networks, ...sizes].every(Boolean)) return;
  throw new DroverError(
    "invalid",
    "A node must give its ID, its secret, and its total and reserved resources.",
  );
}

function describes(fingerprint: Fingerprint, node: Node): boolean {
  const row = node as unknown as Dictionary<unknown>;
  return Object.entries(fingerprint).every(([key, value]) => isEqual(value, row[key]));
}
