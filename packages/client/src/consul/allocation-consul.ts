// One allocation's standing with Consul: which of its services and tasks log in, and the tokens that they have.
import { Notifier } from "@drover/base";
import { CONSUL_TASK_IDENTITY, consulIdentityOf, type Service } from "@drover/model";
import type { AllocationContext } from "../allocations/context.js";
import type { ConsulHolder } from "../store/records.js";
import type { Latch } from "../latch.js";
import type { Tenant } from "./parts.js";

type Owner = AllocationContext & { readonly ended: Latch };

/** Where a token is undefined, the agent's is to be used. One that Consul has lost stays until it is replaced. */
export class AllocationConsul implements Tenant {
  readonly #allocation: Owner;
  readonly #changes = new Notifier();
  #isLeaving = false;

  constructor(allocation: Owner) {
    this.#allocation = allocation;
  }

  get isSettingUp(): boolean {
    return !this.#allocation.scope && !this.#allocation.ended.isSet;
  }

  tokenOfTask(taskName: string): string | undefined {
    return this.#tokenOf(taskName, CONSUL_TASK_IDENTITY);
  }

  /** `taskName` is that of the task whose block has the service. */
  tokenOfService({ Identity }: Service, taskName = ""): string | undefined {
    return Identity ? this.#tokenOf(taskName, Identity.Name) : undefined;
  }

  /** Resolves once the task's token is another. */
  changedFrom(taskName: string, known: string | undefined, signal: AbortSignal): Promise<void> {
    return this.#changes.until(() => this.tokenOfTask(taskName) !== known, signal);
  }

  needs({ task: taskName, name, service }: ConsulHolder): boolean {
    const { job, group, ended } = this.#allocation;
    if (this.#isLeaving || ended.isSet || job.ServesConsulNatively) return false;
    const task = group.Tasks.find(({ Name }) => Name === taskName);
    if (!service) return task !== undefined && consulIdentityOf(task) !== undefined;
    return (task ?? group).Services.some(
      ({ Provider, Identity }) => Provider === "consul" && Identity?.Name === name,
    );
  }

  sign(holder: ConsulHolder, signal: AbortSignal): Promise<string> {
    return this.#allocation.tokens.signOnce(holder, signal);
  }

  tokensChanged(): void {
    this.#changes.notify();
  }

  /** What Consul cannot be told now, the node tells it later. */
  async leave(): Promise<void> {
    const { node, assignment } = this.#allocation;
    this.#isLeaving = true;
    await node.consul?.loggedOut(assignment.ID, new AbortController().signal);
  }

  #tokenOf(task: string, name: string): string | undefined {
    const { node, assignment } = this.#allocation;
    return node.consul?.logins
      .of(assignment.ID)
      .findLast(({ holder }) => holder.task === task && holder.name === name)?.token;
  }
}
