// What is taken from a Nomad cluster, kind by kind, in the order in which each can be made.
import { DroverError } from "@drover/base";
import { readPolicyRules } from "@drover/jobspec";
import {
  accepted,
  type Block,
  BUILT_IN_NAMESPACE,
  isZero,
  type Namespace,
  NamespaceSpec,
  NodePoolSpec,
  parser,
  runsToCompletion,
  VariableSpec,
} from "@drover/model";
import type { Drover, Job, JobSpec } from "@drover/sdk";
import { unlessMissing } from "../cluster/missing.js";

export interface Parcel {
  /** Gives what is there already under its name, if anything. */
  readonly find: (to: Drover) => Promise<unknown>;
  /** Throws what the servers would say, as far as can be known before the rest has been made. */
  readonly check: (to: Drover) => unknown;
  readonly put: (to: Drover) => Promise<unknown>;
  readonly note?: string | undefined;
}

/** Reading one may fail by itself. A text is why it is left behind on purpose. */
export interface Item {
  readonly name: string;
  readonly read: () => Promise<Parcel | string> | Parcel | string;
}

type Lister = (from: Drover, wishes: { readonly stopped: boolean }) => AsyncIterable<Item>;

const EVERYWHERE = { namespace: "*" };
const judged = (schema: Block, record: unknown) => (): unknown => accepted("It", parser(schema)(record));

/** The default namespace is always there, and counts only once somebody has changed it. */
function isAsBuiltIn({ Name, Description, Meta, Capabilities }: Namespace): boolean {
  const { Name: name, Description: description } = BUILT_IN_NAMESPACE;
  return Name === name && Description === description && isZero(Meta) && isZero(Capabilities);
}
const unlessBuiltIn = (one: Namespace): Namespace | undefined => (isAsBuiltIn(one) ? undefined : one);

export const cargo: Readonly<Record<string, Lister>> = {
  async *namespace(from) {
    for (const one of await from.namespaces.list()) {
      if (isAsBuiltIn(one)) continue;
      const find = (to: Drover): Promise<unknown> =>
        to.namespaces.read({ name: one.Name }).then(unlessBuiltIn);
      yield {
        name: one.Name,
        read: () => ({ find, check: judged(NamespaceSpec, one), put: (to) => to.namespaces.apply(one) }),
      };
    }
  },

  async *"node pool"(from) {
    for await (const one of from.nodePools.list.all()) {
      // These two cannot be changed.
      if (one.Name === "default" || one.Name === "all") continue;
      const find = (to: Drover): Promise<unknown> => to.nodePools.read({ name: one.Name });
      yield {
        name: one.Name,
        read: () => ({ find, check: judged(NodePoolSpec, one), put: (to) => to.nodePools.apply(one) }),
      };
    }
  },

  async *policy(from) {
    for (const { Name: name } of await from.aclPolicies.list())
      yield {
        name,
        async read() {
          const { Description, Rules, JobACL } = await from.aclPolicies.read({ name });
          return {
            find: (to) => to.aclPolicies.read({ name }),
            check: () => readPolicyRules(name, Rules),
            put: (to) => to.aclPolicies.apply({ name, Name: name, Description, Rules, JobACL }),
          };
        },
      };
  },

  async *variable(from) {
    for await (const { Namespace: namespace, Path: path } of from.variables.list.all(EVERYWHERE))
      yield {
        name: `${namespace}/${path}`,
        async read() {
          const { Items } = await from.variables.read({ namespace, path });
          if (Object.keys(Items ?? {}).length === 0) return "it is only a lock";
          return {
            find: (to) => to.variables.read({ namespace, path }),
            check: judged(VariableSpec, { Path: path, Items }),
            put: (to) => to.variables.put({ namespace, path, Items }),
          };
        },
      };
  },

  async *job(from, { stopped }) {
    for await (const { Namespace: namespace, ID: id, ParentID } of from.jobs.list.all(EVERYWHERE))
      if (!ParentID)
        yield { name: `${namespace}/${id}`, read: () => jobAt(from.within({ namespace }), id, stopped) };
  },
};

async function jobAt(from: Drover, id: string, isToBeStopped: boolean): Promise<Parcel> {
  const job: Job = await from.jobs.read({ id });
  const Submission = await unlessMissing(from.jobs.submission({ id, version: job.Version }));
  const wouldRunAgain = runsToCompletion(job.Type) && !job.Periodic && !job.ParameterizedJob && !job.Stop;
  // The region is left to whoever is asked.
  const Job: JobSpec = {
    ...job,
    Region: "",
    NomadTokenID: null,
    Stop: job.Stop || isToBeStopped || wouldRunAgain,
  };
  const { namespace } = from;
  return {
    find: (to) => to.jobs.read({ namespace, id }),
    async check(to) {
      const { Error: problem } = await to.jobs.validate({ namespace, Job });
      if (problem) throw new DroverError("invalid", problem);
    },
    put: (to) => to.jobs.register({ namespace, Job, Submission }),
    note: wouldRunAgain ? "stopped, so that its work is not done twice" : undefined,
  };
}

/** What is never taken. Each is counted, so that nobody is surprised. */
export const leftBehind: readonly (readonly [
  noun: string,
  why: string,
  list: (from: Drover) => Promise<readonly unknown[] | null>,
])[] = [
  ["token", "create new ones", (from) => from.aclTokens.list()],
  ["role", "create them again", (from) => from.aclRoles.list()],
  ["auth method", "create them and their binding rules again", (from) => from.authMethods.list()],
  [
    "CSI volume",
    "register them once their plugins run, since Nomad shows no secrets",
    (from) => from.volumes.list({ ...EVERYWHERE, type: "csi" }),
  ],
  ["host volume", "register them on their new nodes", (from) => from.hostVolumes.list(EVERYWHERE)],
];
