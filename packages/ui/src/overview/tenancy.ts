// Which allocations hold room on which node. It is read once and then follows events, since it can be tens of megabytes.
import { isClientTerminal, peakOf } from "@drover/model";
import type { AllocationStub } from "@drover/sdk/browser";

export const HOLDS_ROOM =
  'ClientStatus == "pending" or ClientStatus == "running" or ClientStatus == "unknown"';

type News = Pick<
  AllocationStub,
  "ID" | "Name" | "NodeID" | "ClientStatus" | "ModifyIndex" | "AllocatedResources"
>;

export interface Tenant extends Omit<News, "AllocatedResources"> {
  readonly cpuMhz: number;
  readonly memoryMiB: number;
}

export class Tenancy {
  readonly #byNode = new Map<string, Map<string, Tenant>>();
  /** What has been heard since a list was asked for. */
  #meanwhile: News[] | undefined;

  on(nodeId: string): Tenant[] {
    return [...(this.#byNode.get(nodeId)?.values() ?? [])];
  }

  hear(news: News): void {
    this.#meanwhile?.push(news);
    const { ID, Name, NodeID, ClientStatus, ModifyIndex, AllocatedResources } = news;
    const tenants = this.#byNode.get(NodeID) ?? new Map<string, Tenant>();
    if ((tenants.get(ID)?.ModifyIndex ?? 0) > ModifyIndex) return;
    if (isClientTerminal(news) || !AllocatedResources) tenants.delete(ID);
    else tenants.set(ID, { ID, Name, NodeID, ClientStatus, ModifyIndex, ...peakOf(AllocatedResources) });
    if (tenants.size > 0) this.#byNode.set(NodeID, tenants);
    else this.#byNode.delete(NodeID);
  }

  /** The list may be older or newer than what is heard while it is on its way. Gives its length. */
  async reload(list: () => Promise<readonly News[]>): Promise<number> {
    const meanwhile: News[] = (this.#meanwhile = []);
    const all = await list().finally(() => (this.#meanwhile = undefined));
    this.#byNode.clear();
    for (const news of [...all, ...meanwhile]) this.hear(news);
    return all.length;
  }
}
