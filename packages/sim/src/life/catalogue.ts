// The services that a life's jobs offer, and what the catalogue must make of them.
import { seconds } from "@drover/base";
import { type Tables, versionOf } from "@drover/fsm";
import { isClientTerminal, variantKey } from "@drover/model";
import type { JobParts } from "@drover/model/testing";
import { pick } from "@drover/raft/simulation";
import type { Invariants } from "../replicas.js";
import type { Scene } from "./scene.js";
import type { Workload } from "./workloads/workload.js";

const CHECK = {
  Type: "http",
  Path: "/",
  Interval: seconds(3),
  Timeout: seconds(1),
  OnUpdate: "ignore",
} as const;

/** Changing these is an update in place, and one choice is none at all. */
export function someGroupServices(scene: Scene): JobParts["group"] {
  const service = { Name: "${JOB}", Provider: "nomad", PortLabel: "http", Checks: [CHECK] } as const;
  const Services = pick(scene, [[], ["red"], ["blue"], ["blue"]]).map((tag) => ({ ...service, Tags: [tag] }));
  return { Networks: [{ DynamicPorts: [{ Label: "http" }] }], Services };
}

export const TASK_SERVICES: JobParts["task"] = {
  Services: [{ Name: "${JOB}-task", Provider: "nomad", PortLabel: "http", Tags: ["${RELEASE}"] }],
};

/** Makes allocations fail their checks, and recover. Some stay sick to the end. */
export const ailments: Workload = (scene) => ({
  everyMs: 3000,
  async act() {
    if (scene.tasks.length === 0) return;
    const { allocationId } = pick(scene, scene.tasks).spec;
    if (!scene.ailing.delete(allocationId)) scene.ailing.add(allocationId);
  },
  async review() {
    for (const { Health } of scene.tables.services.scan()) scene.users.count(`services ${Health} in the end`);
  },
});

export const CATALOGUE_AFTER_EVERY_ENTRY: Invariants<Tables> = {
  "no service outlives its allocation or its node": ({ services, allocations, nodes }) =>
    [...services.scan()]
      .filter(({ AllocID, NodeID }) => {
        const allocation = allocations.get(AllocID);
        return (
          !allocation || isClientTerminal(allocation) || (nodes.get(NodeID)?.Status ?? "down") === "down"
        );
      })
      .map(({ ID }) => `${ID} is listed`),

  "the names and tags listed are those of the instances": ({ services, serviceVariants }) => {
    const had = new Set(Array.from(serviceVariants.scan(), variantKey));
    const due = new Set(Array.from(services.scan(), variantKey));
    return [...had, ...due].filter((key) => had.has(key) !== due.has(key));
  },
};

export const CATALOGUE_ONCE_SETTLED: Invariants<Scene> = {
  /** It goes by the tasks on the machines, and not by what any agent says of them. */
  "the catalogue is just what runs": ({ tasks, tables, ailing }) => {
    const served = tasks.flatMap(({ spec: { allocationId: id, env, network } }) => {
      const allocation = tables.allocations.get(id);
      const [group] = allocation ? versionOf(tables, allocation).TaskGroups : [];
      const at = `of ${id} at ${network.ports[0]?.Value}`;
      const health = ailing.has(id) ? "critical" : "passing";
      return [
        ...(group?.Services ?? []).map(({ Name, Tags }) => `${Name} ${at}, ${Tags.join()} and ${health}`),
        ...(group?.Tasks[0]?.Services ?? []).map(
          ({ Name }) => `${Name} ${at}, ${env["RELEASE"]} and passing`,
        ),
      ];
    });
    const listed = [...tables.services.scan()].map(
      ({ ServiceName, AllocID, Port, Tags, Health }) =>
        `${ServiceName} of ${AllocID} at ${Port}, ${Tags.join()} and ${Health}`,
    );
    return [
      ...served.filter((one) => !listed.includes(one)).map((one) => `it lacks ${one}`),
      ...listed.filter((one) => !served.includes(one)).map((one) => `it has ${one}`),
    ];
  },
};
