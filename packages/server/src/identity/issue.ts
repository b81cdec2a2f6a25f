// Signs a token for a node that asks. Any server can, from its own state, and nothing enters the log.
import { explain, hasCode, minutes, quote } from "@drover/base";
import { activeKey, type Tables, versionOf } from "@drover/fsm";
import {
  CONSUL_TASK_IDENTITY,
  consulNamespaceOf,
  groupOf,
  isClientTerminal,
  phaseOf,
  signableIdentities,
  VAULT_IDENTITY,
} from "@drover/model";
import type { TokenReply, TokenRequest } from "@drover/rpc";
import type { ServerContext, ServerOptions } from "../context.js";
import { vaultClaimsOf } from "../vault/claims.js";
import { claimsOf, type Header, type Subject } from "./claims.js";
import { couldBeNamed, type ServicePlace } from "./service-names.js";

/** A service can outlast its allocation and its token while Consul is away, and must log in to be deregistered. */
const FAREWELL_TTL = minutes(1);

/** `nodeId` is that of the session, whose secret the leader has checked. */
export async function issueToken(
  context: ServerContext,
  nodeId: string,
  request: TokenRequest,
): Promise<TokenReply> {
  const { state, keyring, clock, random, options, meter } = context;
  await keyring.load();
  const subject = subjectOf(state.tables, options, nodeId, request);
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
    return { Grant: { Token, TTL: subject.identity.TTL, IsRenewable: false } };
  } catch (error) {
    if (hasCode(error, "unreadable")) return { Delay: explain(error) };
    throw error;
  }
}

/** Or else why there is none. */
function subjectOf(
  tables: Tables,
  { self: { region }, vault }: ServerOptions,
  nodeId: string,
  request: TokenRequest,
): Subject | string {
  const { AllocationID, Task, Name, Service } = request;
  const allocation = tables.allocations.peek(AllocationID);
  if (allocation?.NodeID !== nodeId) return "The allocation is not on this node.";
  const job = versionOf(tables, allocation);
  const group = groupOf(job, allocation.TaskGroup);
  const task = group?.Tasks.find((one) => one.Name === Task);
  if (group && Service && (task || Task === ""))
    return serviceSubjectOf({ region, allocation, job, group, task }, request);
  // One that is lost ends on its node only later, by way of its poststop tasks.
  const isCleaningUp = allocation.ClientStatus === "lost" && task && phaseOf(task) === "poststop";
  if (isClientTerminal(allocation) && !isCleaningUp) return "The allocation has ended.";
  const identity = task && signableIdentities(task).find((one) => one.Name === Name);
  if (!group || !identity) return `The task has no identity ${quote(Name.slice(0, 128))}.`;
  const subject = { allocation, job, task: Task, identity };
  if (Name === CONSUL_TASK_IDENTITY)
    return { consulNamespace: consulNamespaceOf(job, group, task), ...subject };
  if (Name !== VAULT_IDENTITY || !task.Vault) return subject;
  const holder = { region, allocation, job, task: Task, node: tables.nodes.peek(nodeId) };
  return { vault: vaultClaimsOf(task.Vault, vault?.extraClaims ?? {}, holder), ...subject };
}

function serviceSubjectOf(
  place: ServicePlace & Pick<Subject, "allocation">,
  { Task, Name, Service }: TokenRequest,
): Subject | string {
  const { allocation, job, group, task } = place;
  const identity = (job.ServesConsulNatively ? [] : (task ?? group).Services).find(
    (one) =>
      one.Provider === "consul" && one.Identity?.Name === Name && couldBeNamed(one.Name, Service, place),
  )?.Identity;
  if (!identity) return `The job gives no identity to a service named ${quote(Service.slice(0, 128))}.`;
  const consulNamespace = consulNamespaceOf(job, group, task);
  const TTL = isClientTerminal(allocation) ? FAREWELL_TTL : identity.TTL;
  return { allocation, job, task: Task, service: Service, identity: { ...identity, TTL }, consulNamespace };
}
