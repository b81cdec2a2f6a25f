import { DroverError, withScope, type World } from "@drover/base";
import { type Network, toFailure } from "@drover/rpc";
import type { RaftOptions } from "../contract.js";
import type { Disk } from "../storage/disk.js";
import { withStorage } from "../storage/storage.js";
import { Channel, type Port } from "../thread/channel.js";
import type { HandleSide } from "../thread/sides.js";
import type { Tuning } from "../tuning.js";
import { Engine } from "./engine.js";

export interface EngineSetup {
  readonly options: RaftOptions;
  readonly tuning: Tuning;
  readonly world: World;
  readonly network: Network;
  readonly disk: Disk;
  /** Leads to the handle. */
  readonly port: Port;
}

/** Runs Raft until the handle stops it or it fails, and tells the handle which. */
export async function runEngine({ disk, port, ...setup }: EngineSetup): Promise<void> {
  const { world } = setup;
  const handle = new Channel<HandleSide>(port);
  try {
    await withStorage(disk, world.random, (storage) =>
      withScope(new AbortController().signal, (scope) => {
        scope.signal.addEventListener("abort", () => handle.stopAsking(scope.signal.reason as Error));
        const engine = new Engine({ ...setup, storage, scope, handle });
        handle.serve(engine.side, (error) => scope.spawn("handle", () => Promise.reject(error)));
        return engine.run();
      }),
    );
    handle.tell("ended", undefined);
  } catch (error) {
    // Only the message crosses to the handle, and a bug's stack should not be lost.
    if (!(error instanceof DroverError)) world.log.error({ err: error }, "Raft failed");
    handle.tell("ended", toFailure(error));
  }
}
