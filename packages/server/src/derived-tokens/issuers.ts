// How a task's token is made and revoked, in each of the systems that servers do that in.
import { DroverError, nanos, quote, seconds } from "@drover/base";
import { type Consul, createServiceToken, deleteToken } from "@drover/consul";
import {
  type Allocation,
  consulNamespaceOf,
  type DerivedToken,
  derivedVaultOf,
  type Job,
  serviceBehind,
  type Task,
  type TaskGroup,
  type TokenIssuer,
} from "@drover/model";
import type { TokenGrant } from "@drover/rpc";
import { createToken, inSeconds, revokeAccessor } from "@drover/vault";
import type { ServerContext } from "../context.js";
import type { OwnVaultToken } from "../vault/own-token.js";

export interface Holder {
  readonly allocation: Allocation;
  readonly job: Job;
  readonly group: TaskGroup;
  readonly task: Task;
}

export type Revocable = Pick<DerivedToken, "Accessor" | "Namespace">;

interface Issuer {
  /** Throws "unavailable" if another try may succeed. A token with no accessor cannot be revoked. */
  create(
    context: ServerContext,
    holder: Holder,
    signal: AbortSignal,
  ): Promise<Revocable & { Grant: TokenGrant }>;
  revoke(context: ServerContext, token: Revocable, signal: AbortSignal): Promise<void>;
}

export const issuers: Readonly<Record<TokenIssuer, Issuer>> = {
  vault: {
    async create(context, { allocation, job, task }, signal) {
      const block = derivedVaultOf(task);
      if (!block) throw new DroverError("invalid", `the task ${quote(task.Name)} has no Vault policies`);
      const own = vaultTokenOf(context);
      const { role, isRoot } = await own.standing(signal);
      const life = inSeconds(own.options.taskTokenTtl);
      const order = {
        policies: block.Policies,
        display_name: `${allocation.ID}-${task.Name}`,
        entity_alias: block.EntityAlias || own.options.entityAlias || undefined,
        meta: {
          AllocationID: allocation.ID,
          JobID: job.ID,
          Namespace: job.Namespace,
          NodeID: allocation.NodeID,
          Task: task.Name,
          TaskGroup: allocation.TaskGroup,
        },
        // Only root may give a period. Otherwise that is the role's to give.
        ...(isRoot && role === "" ? { period: life } : { ttl: life }),
      };
      const auth = await createToken(own.vault, own.as(block.Namespace), role, order, signal);
      const Grant = {
        Token: auth.client_token,
        TTL: seconds(auth.lease_duration),
        IsRenewable: auth.renewable,
      };
      return { Grant, Accessor: auth.accessor, Namespace: block.Namespace };
    },
    revoke(context, { Accessor, Namespace }, signal) {
      const own = vaultTokenOf(context);
      return revokeAccessor(own.vault, own.as(Namespace), Accessor, signal);
    },
  },

  consul: {
    async create(context, { allocation, job, group, task }, signal) {
      const service = serviceBehind(task, group);
      if (!service || service.Identity)
        throw new DroverError("invalid", `the task ${quote(task.Name)} needs no service identity token`);
      const namespace = consulNamespaceOf(job, group);
      const description = `_nomad_si [${context.raft.status.clusterId}] [${allocation.ID}] [${task.Name}]`;
      const made = await createServiceToken(
        consulOf(context),
        { service: service.Name, namespace, description },
        signal,
      );
      const Grant = { Token: made?.SecretID ?? "", TTL: nanos(0), IsRenewable: false };
      return { Grant, Accessor: made?.AccessorID ?? "", Namespace: namespace };
    },
    revoke: (context, { Accessor, Namespace }, signal) =>
      deleteToken(consulOf(context), Accessor, Namespace, signal),
  },
};

function vaultTokenOf({ vaultToken }: ServerContext): OwnVaultToken {
  if (vaultToken) return vaultToken;
  throw new DroverError("invalid", "the leader has no token in its vault block");
}

function consulOf({ consul }: ServerContext): Consul {
  if (consul) return consul;
  throw new DroverError("invalid", "the leader has no Consul");
}
