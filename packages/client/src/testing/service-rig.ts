// The rig, for stories about one allocation, "a", of a job with services and the port "http".
import type { CheckResult } from "@drover/api";
import { type Dictionary, present } from "@drover/base";
import type { Assignment, Job, ServiceInstance, TaskGroup, Written } from "@drover/model";
import type { JobParts } from "@drover/model/testing";
import { Rig, storedJob } from "./rig.js";

type WrittenService = NonNullable<Written<typeof TaskGroup>["Services"]>[number];
type WrittenCheck = NonNullable<WrittenService["Checks"]>[number];

export const HTTP_PORT = { Label: "http", Value: 20_000, To: 8080, HostIP: "10.0.0.1" };

export function service(Name: string, parts: WrittenService = {}): WrittenService {
  return { Name, Provider: "nomad", PortLabel: "http", ...parts };
}

export function check(Name: string, parts: WrittenCheck = {}): WrittenCheck {
  return { Name, Type: "http", Path: `/${Name}`, Interval: "2s", Timeout: "1s", ...parts };
}

export class ServiceRig extends Rig {
  #job: Job | undefined;

  static async connected(): Promise<ServiceRig> {
    const rig = new ServiceRig();
    await rig.listen("s1");
    await rig.start();
    return rig;
  }

  /** What the servers have. */
  get listed(): readonly ServiceInstance[] {
    return this.servers.listings.get("a") ?? [];
  }

  /** The health of each of those, by name. */
  get healths(): Dictionary<string> {
    return Object.fromEntries(this.listed.map(({ ServiceName, Health }) => [ServiceName, Health]));
  }

  get reportCount(): number {
    return this.servers.received.filter(({ message }) => "Reports" in message).length;
  }

  /** Places it, or updates it in place. With no parts, the job stays as it is. */
  async run(parts: JobParts | undefined, changes: Partial<Assignment> = {}): Promise<void> {
    const version = (this.#job?.Version ?? -1) + 1;
    if (parts) this.#job = storedJob("shop", { job: { ServesConsulNatively: true }, ...parts }, version);
    this.servers.ports = [HTTP_PORT];
    await this.place("a", present(this.#job, "a job comes first"), changes);
  }

  /** By the name of the check. */
  async results(): Promise<Dictionary<CheckResult>> {
    let json = "";
    await this.clock.run(
      this.servers.call(
        "allocations.checks",
        { id: "a" },
        (chunk) => (json += Buffer.from(chunk).toString()),
      ),
    );
    const results = Object.values(JSON.parse(json) as Dictionary<CheckResult>);
    return Object.fromEntries(results.map((result) => [result.Check, result]));
  }
}
