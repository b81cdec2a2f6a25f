// Signs a token for a node that asks. Any server can, from its own state, and nothing enters the log.
import { explain, hasCode, quote } from "@drover/base";
import { activeKey, type Tables, versionOf } from "@drover/fsm";
import { groupOf, isClientTerminal, phaseOf, signableIdentities } from "@drover/model";
import type { TokenReply, TokenRequest } from "@drover/rpc";
import type { ServerContext } from "../context.js";
import { claimsOf, type Header, type Subject } from "./claims.js";

/** `nodeId` is that of the session, whose secret the leader has checked. */
export async function issueToken(
  context: ServerContext,
  nodeId: string,
  request: TokenRequest,
): Promise<TokenReply> {
  const { state, keyring, clock, random, options, meter } = context;
  await keyring.load();
  const subject = subjectOf(state.tables, nodeId, request);
  if (typeof subject === "string") return { Refusal: subject };
  const key = activeKey(state.tables);
  if (!key?.Signing) return { Delay: "The keyring has no signing key yet." };

  const header: Header = { alg: "RS256", kid: key.KeyID, typ: "JWT" };
  const claims = claimsOf(subject, {
    region: options.self.region,
    issuer: options.oidcIssuer,
    now: clock.now(),
    tokenId: random.uuid(),
  });
  const signed = [header, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  try {
    const signature = await keyring.sign(key, key.Signing, Buffer.from(signed));
    meter.counter("nomad.nomad.identity.signed").add(1);
    const Token = `${signed}.${Buffer.from(signature).toString("base64url")}`;
    return { Grant: { Token, TTL: subject.identity.TTL } };
  } catch (error) {
    if (hasCode(error, "unreadable")) return { Delay: explain(error) };
    throw error;
  }
}

/** Or else why there is none. */
function subjectOf(
  tables: Tables,
  nodeId: string,
  { AllocationID, Task, Name }: TokenRequest,
): Subject | string {
  const allocation = tables.allocations.peek(AllocationID);
  if (allocation?.NodeID !== nodeId) return "The allocation is not on this node.";
  const job = versionOf(tables, allocation);
  const task = groupOf(job, allocation.TaskGroup)?.Tasks.find((one) => one.Name === Task);
  // One that is lost ends on its node only later, by way of its poststop tasks.
  const isCleaningUp = allocation.ClientStatus === "lost" && task && phaseOf(task) === "poststop";
  if (isClientTerminal(allocation) && !isCleaningUp) return "The allocation has ended.";
  const identity = task && signableIdentities(task).find((one) => one.Name === Name);
  if (!identity) return `The task has no identity ${quote(Name.slice(0, 128))}.`;
  return { allocation, job, task: Task, identity };
}
