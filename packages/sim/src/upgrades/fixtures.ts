// What the stories about upgrades share.
import { FEATURE_LEVEL } from "@drover/base";
import type { WrittenJob } from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import type { SimulatedCluster } from "../cluster.js";
import type { ServerMachine } from "../server-machine.js";

/** It needs level 2. Its task gets the item `value` of its job's variable as `VALUE`. */
export function secretJob(id: string): WrittenJob {
  const Secrets = [{ Name: "own", Provider: "nomad", Path: `nomad/jobs/${id}` }];
  return writtenJob(id, { task: { Secrets, Env: { VALUE: "${secret.own.value}" } } });
}

/** Stops a server in good order, starts it on another build, and waits until it has caught up. */
export async function swap(
  cluster: SimulatedCluster,
  server: ServerMachine,
  level = FEATURE_LEVEL,
): Promise<void> {
  server.stop();
  await cluster.until(`${server.name} to stop`, () => !server.isUp);
  server.install(level);
  server.start();
  const isListed = (): boolean =>
    cluster.leader.raft.status.members.some(
      ({ name, featureLevel }) => name === server.name && featureLevel === level,
    );
  await cluster.until(`${server.name} to be back`, () => server.isUp && cluster.settled && isListed());
}

export function levelsOf({ servers }: SimulatedCluster): number[] {
  return servers.map(({ state }) => state.level);
}
