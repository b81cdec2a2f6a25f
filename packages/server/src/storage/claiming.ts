// The leader's answer to a node that wants a volume for one of its allocations.
import { hasCode } from "@drover/base";
import { existingVolume, type Tables, termsOfClaim } from "@drover/fsm";
import { claimKey, type ClaimRef, type VolumeClaim } from "@drover/model";
import type { ClaimReply, ClaimRequest } from "@drover/rpc";
import { notLeading } from "../leader-route.js";
import type { Term } from "../leadership/commit.js";
import { mountOptionsOf } from "./mount-options.js";
import { secretsOf } from "./secrets.js";
import { awaitState } from "./waiting.js";

/** For a claim to come free, and again for it to be attached. The server that relays the request waits 8 s. */
const HOLD_MS = 2000;

/** `NodeID` has been proven. It throws only if the term ends. */
export async function answerClaim(
  term: Term,
  NodeID: string,
  request: ClaimRequest | null,
): Promise<ClaimReply> {
  const { AllocationID = "", VolumeID = "" } = request ?? {};
  try {
    // A leader that has been replaced could grant what its successor has released.
    await term.raft.readBarrier(term.signal);
    const Namespace = term.state.tables.allocations.peek(AllocationID)?.Namespace ?? "";
    return await replyTo(term, { Namespace, VolumeID, NodeID, AllocationID });
  } catch (error) {
    if (term.signal.aborted) throw notLeading();
    if (hasCode(error, "invalid")) return { Refusal: error.message };
    if (hasCode(error, "conflict", "unreadable")) return { Delay: error.message };
    throw error;
  }
}

async function replyTo(term: Term, ref: ClaimRef): Promise<ClaimReply> {
  const { state, clock, commit } = term;
  const claimIn = (tables: Tables): VolumeClaim | undefined => tables.volumeClaims.get(claimKey(ref));
  if (!claimIn(state.tables)) {
    await awaitState(term, HOLD_MS, (tables) => !isTaken(term, tables, ref));
    // So that asking in vain costs no log entry.
    if (!claimIn(state.tables)) termsOfClaim(state.tables, ref, clock.now());
    await commit("volumeClaim.take", ref);
  }
  await awaitState(term, HOLD_MS, (tables) => claimIn(tables)?.State !== "attaching");

  const claim = claimIn(state.tables);
  if (claim?.State === "attaching") return claim.Problem ? { Delay: claim.Problem } : { UnderWay: true };
  if (claim?.State === "refused") return { Refusal: claim.Problem };
  if (claim?.State !== "attached") return { Refusal: "the allocation has ended" };
  const volume = existingVolume(state.tables, ref);
  const secrets = await secretsOf(term, volume);
  const { PluginID, ExternalID, Context } = volume;
  const options = mountOptionsOf(state.tables, claim, volume, secrets);
  return {
    Grant: {
      PluginID,
      ExternalID,
      Context,
      Secrets: secrets.Secrets,
      PublishContext: claim.PublishContext,
      ...options,
    },
  };
}

function isTaken({ clock }: Term, tables: Tables, ref: ClaimRef): boolean {
  try {
    termsOfClaim(tables, ref, clock.now());
    return false;
  } catch (error) {
    return hasCode(error, "conflict");
  }
}
