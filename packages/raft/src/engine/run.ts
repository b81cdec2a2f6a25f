import { DroverError, type Scope, withScope, type World } from "@drover/base";
import { type Network, sealedNetwork, toFailure } from "@drover/rpc";
import type { RaftOptions } from "../contract.js";
import type { Disk } from "../storage/disk.js";
import { Damage } from "../storage/format.js";
import { withStorage } from "../storage/storage.js";
import { Channel, type Port } from "../thread/channel.js";
import type { HandleSide } from "../thread/sides.js";
import type { Tuning } from "../tuning.js";
import { Engine } from "./engine.js";
import { repair } from "./repair.js";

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
export async function runEngine({ port, ...given }: EngineSetup): Promise<void> {
  const { world, options } = given;
  const sealing = { secret: options.secret, ownAddress: options.self.raftAddress };
  const setup = { ...given, network: sealedNetwork(given.network, world.random, sealing) };
  const handle = new Channel<HandleSide>(port);
  const inScope = (work: (scope: Scope) => Promise<void>): Promise<void> =>
    withScope(new AbortController().signal, work);
  let hasOpened = false;
  const run = (): Promise<void> =>
    withStorage(setup, (storage) =>
      inScope((scope) => {
        hasOpened = true;
        scope.signal.addEventListener("abort", () => handle.stopAsking(scope.signal.reason as Error));
        const engine = new Engine({ ...setup, storage, scope, handle });
        handle.serve(engine.side, (error) => scope.spawn("handle", () => Promise.reject(error)));
        return engine.run();
      }),
    );
  try {
    await run().catch(async (error: unknown) => {
      if (hasOpened || !(error instanceof Damage)) throw error;
      await inScope((scope) => repair({ ...setup, scope }, error));
      await run();
    });
    handle.tell("ended", undefined);
  } catch (error) {
    // Only the message crosses to the handle, and a bug's stack should not be lost.
    if (!(error instanceof DroverError)) world.log.error({ err: error }, "Raft failed");
    handle.tell("ended", toFailure(error));
  }
}
