// The holder of the management token, in stories about ACLs.
import type { AuditRecord, TokenView } from "@drover/api";
import type { ClusterShape, SimulatedCluster } from "../cluster.js";
import { story } from "../story.js";

export const ALONE = { servers: 1, clients: 0 };

export interface Holder {
  readonly token: string;
  readonly accessor: string;
  /** The name of its one policy. */
  readonly policy: string;
}

export class Keyholder {
  /** The first management token. */
  readonly root: TokenView;
  readonly audit: readonly AuditRecord[];
  readonly #cluster: SimulatedCluster;
  #made = 0;

  constructor(cluster: SimulatedCluster, root: TokenView, audit: readonly AuditRecord[]) {
    this.root = root;
    this.#cluster = cluster;
    this.audit = audit;
  }

  async setPolicy(name: string, Rules: string): Promise<void> {
    await this.#cluster.ask("aclPolicies.apply", { params: { name }, body: { Name: name, Rules } });
  }

  async issue(rules: string, fields: object = {}): Promise<Holder> {
    const policy = `policy-${this.#made++}`;
    await this.setPolicy(policy, rules);
    const body = { Name: policy, Type: "client", Policies: [policy], ...fields };
    const { SecretID: token, AccessorID: accessor } = await this.#cluster.ask("aclTokens.create", { body });
    return { token, accessor, policy };
  }

  async revoke({ accessor: id }: Holder): Promise<void> {
    await this.#cluster.ask("aclTokens.delete", { params: { id } });
  }
}

/** On a cluster with ACLs on and the namespaces "dev" and "prod". Requests that name no token have management's. */
export function guardedStory(
  shape: ClusterShape,
  play: (keyholder: Keyholder, cluster: SimulatedCluster) => Promise<void>,
): () => Promise<void> {
  const audit: AuditRecord[] = [];
  const settings = {
    acl: {},
    audit: (record: AuditRecord) => void audit.push(record),
  };
  return story({ ...shape, settings }, async (cluster) => {
    const root = await cluster.ask("acl.bootstrap");
    cluster.token = root.SecretID;
    for (const Name of ["dev", "prod"]) await cluster.ask("namespaces.apply", { body: { Name } });
    await play(new Keyholder(cluster, root, audit), cluster);
  });
}
