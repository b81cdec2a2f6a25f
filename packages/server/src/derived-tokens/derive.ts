// Makes a token for a node that asks. The node is given it only once the log has what revokes it.
import { DroverError, hasCode, lookUp, messageOf, quote, withDeadline } from "@drover/base";
import { mayHoldTokens, type Tables, versionOf } from "@drover/fsm";
import { groupOf, isClientTerminal } from "@drover/model";
import type { DerivationRequest, TokenReply } from "@drover/rpc";
import type { Term } from "../leadership/commit.js";
import { type Holder, issuers } from "./issuers.js";

/** The server that relays the request waits 8 s for the answer, and the commit needs some of that. */
const PATIENCE_MS = 6000;

/** `nodeId` has been proven. It throws only if the term ends. */
export async function deriveToken(
  term: Term,
  nodeId: string,
  request: DerivationRequest | null,
): Promise<TokenReply> {
  const issuer = request && lookUp(issuers, request.Issuer);
  if (!request || !issuer) return { Refusal: "The servers make no such token." };
  const holder = holderOf(term.state.tables, nodeId, request);
  if (!("task" in holder)) return holder;

  const { clock, signal, commit, log } = term;
  const reason = (): Error => new DroverError("unavailable", `no answer within ${PATIENCE_MS / 1000}s`);
  const inTime = <T>(parent: AbortSignal, work: (own: AbortSignal) => Promise<T>): Promise<T> =>
    withDeadline({ clock, signal: parent, timeoutMs: PATIENCE_MS, reason }, work);
  let made;
  try {
    made = await inTime(signal, (own) => issuer.create(term, holder, own));
  } catch (error) {
    return signal.aborted || hasCode(error, "unavailable")
      ? { Delay: messageOf(error) }
      : { Refusal: messageOf(error) };
  }
  const { Grant, ...revocable } = made;
  if (revocable.Accessor === "") return { Grant };
  try {
    const { Issuer, AllocationID, Task } = request;
    await commit("derivedToken.add", { Issuer, AllocationID, Task, NodeID: nodeId, ...revocable });
    return { Grant };
  } catch (error) {
    // The term is over, and the next leader may never hear of this token.
    await inTime(new AbortController().signal, (own) => issuer.revoke(term, revocable, own)).catch(
      (err: unknown) =>
        log.warn({ err, accessor: revocable.Accessor }, "cannot revoke a token that no task was given"),
    );
    throw error;
  }
}

function holderOf(
  tables: Tables,
  nodeId: string,
  { AllocationID, Task }: DerivationRequest,
): Holder | TokenReply {
  const allocation = tables.allocations.peek(AllocationID);
  if (allocation?.NodeID !== nodeId) return { Refusal: "The allocation is not on this node." };
  if (isClientTerminal(allocation)) return { Refusal: "The allocation has ended." };
  if (!mayHoldTokens(tables, AllocationID)) return { Delay: "The node is taken to be down." };
  const job = versionOf(tables, allocation);
  const group = groupOf(job, allocation.TaskGroup);
  const task = group?.Tasks.find(({ Name }) => Name === Task);
  return group && task
    ? { allocation, job, group, task }
    : { Refusal: `There is no task ${quote(Task.slice(0, 128))}.` };
}
