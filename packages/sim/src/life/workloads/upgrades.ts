import { FEATURE_LEVEL } from "@drover/base";
import { pick } from "@drover/raft/simulation";
import { CONFLICT, OK } from "../users.js";
import type { Workload } from "./workload.js";

export const OLD_LEVEL = FEATURE_LEVEL - 1;

/** Holds the level, and has faults restart servers on one build or the other. In the end all are new, and it rises. */
export const upgrades: Workload = (scene) => {
  const { users, random, servers } = scene;
  let stage: "unheld" | "held" | "committed" = "unheld";
  const isDone = (): boolean =>
    servers.every((server) => server.isUp && server.state.level === FEATURE_LEVEL);
  const finalize = async (): Promise<unknown> => {
    stage = "committed";
    for (const machine of scene.machines) machine.install(FEATURE_LEVEL);
    if (!servers.every((server) => server.isUp && server.featureLevel === FEATURE_LEVEL)) return undefined;
    return users.ask("upgrade.finalize", { mayGet: [CONFLICT] });
  };
  return {
    everyMs: 1000,
    async act() {
      if (stage === "unheld") {
        if ((await users.ask("upgrade.hold")).status === OK && stage === "unheld") stage = "held";
      } else if (stage === "committed" || random.float() < 0.04) await finalize();
      else pick(scene, scene.machines).install(pick(scene, [OLD_LEVEL, FEATURE_LEVEL]));
    },
    async windDown() {
      if (isDone()) return;
      await finalize();
      if (servers.every(({ isUp }) => isUp))
        servers.find(({ featureLevel }) => featureLevel === OLD_LEVEL)?.reboot();
    },
    isDone,
  };
};
