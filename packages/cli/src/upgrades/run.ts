import { spawn } from "node:child_process";
import { once } from "node:events";
import { DroverError, explain, minutes, parseAddress, seconds, systemClock, toMillis } from "@drover/base";
import type { UpgradingServer } from "@drover/sdk";
import { interruption } from "../agents/interruption.js";
import { clusterCommand } from "../cluster/cluster-command.js";
import { period, repeated, text, toggle, UsageError } from "../command-line/flags.js";
import { defaultSnapshotName, saveSnapshot } from "../snapshots/save.js";
import { bold } from "../terminal/text.js";
import { inTurn, requireFit, roll } from "./rollout.js";
import { ownNameOf, serverNamed } from "./servers.js";

export const command = clusterCommand({
  args: [],
  details: `It saves a snapshot, and then runs the command for each server in turn: followers first, and the leader once it
    has handed over. The command must return only when that server has been started again. It is told which in
    DROVER_SERVER_NAME, DROVER_SERVER_HOST and DROVER_SERVER_ID. If it fails, or the cluster does not settle, no other
    server is touched. It needs a management token.`,
  flags: {
    exec: text("command", "What upgrades and restarts one server. It is run by /bin/sh, on this machine."),
    hold: toggle('Keep the feature level, and so the way back, until "operator upgrade finalize".'),
    snapshot: text("file", "Where to save the snapshot. Default: drover-state-TIME.snap."),
    skip: repeated("server", "One that is upgraded already."),
    settle: period("For how long every server must be healthy before the next one's turn. Default: 10s."),
    timeout: period("For how long to wait for that to begin. Default: 5m."),
    "dry-run": toggle("Check the cluster, print the order, and change nothing."),
  },
  async run({ drover, terminal, flags, env }) {
    const { exec } = flags;
    if (!exec) throw new UsageError("This command needs -exec.");
    const start = await drover.upgrade.status();
    const skipped = flags.skip.map((name) => serverNamed(start, name));
    const servers = inTurn(start.Servers.filter((one) => !skipped.includes(one)));
    requireFit(start, servers);
    const names = new Set(servers.map(({ Name }) => Name));
    if (flags["dry-run"]) return terminal.print(`It would upgrade, in this order: ${[...names].join(", ")}`);

    const signal = interruption();
    const snapshot = flags.snapshot ?? defaultSnapshotName();
    await saveSnapshot({ drover, terminal }, snapshot, { stale: false, signal });
    // Even without -hold: the last server has to settle before the way back is given up.
    terminal.print(`The feature level is held at ${(await drover.upgrade.hold()).Level}.`);
    const upgrade = async (server: UpgradingServer): Promise<void> => {
      signal.throwIfAborted();
      const child = spawn("/bin/sh", ["-c", exec], {
        stdio: "inherit",
        env: {
          ...env,
          DROVER_SERVER_NAME: ownNameOf(server),
          DROVER_SERVER_HOST: parseAddress(server.Address, 0).host,
          DROVER_SERVER_ID: server.ID,
        },
      });
      const [code, cause] = (await once(child, "exit")) as [number | null, string | null];
      if (code !== 0)
        throw new DroverError("internal", `The command ended with ${code ?? cause} for ${server.Name}.`);
    };
    try {
      const { Servers } = await roll(
        {
          clock: systemClock,
          signal,
          settleMs: toMillis(flags.settle ?? seconds(10)),
          timeoutMs: toMillis(flags.timeout ?? minutes(5)),
          status: () => drover.upgrade.status({}, { signal }),
          appoint: ({ ID: id }) => drover.raft.transferLeadership({ id }, { signal }),
          upgrade,
          say: (line) => terminal.print(bold(`==> ${line}`)),
        },
        start,
        names,
      );
      const areAlike = new Set(Servers.map(({ FeatureLevel }) => FeatureLevel)).size === 1;
      if (areAlike && !flags.hold && !start.IsHeld) await drover.upgrade.finalize();
      return terminal.print(`The servers are done. Next: ${(await drover.upgrade.status()).Next}`);
    } catch (error) {
      const done = start.Servers.filter(({ Name }) => !names.has(Name)).map(
        (one) => `-skip=${ownNameOf(one)}`,
      );
      const changes = [done.join(" "), flags.snapshot && "another -snapshot"].filter(Boolean).join(" and ");
      terminal.complain(signal.aborted ? "Interrupted." : explain(error));
      terminal.complain(
        `Not done: ${[...names].join(", ") || "finalizing"}. The level stays held. Keep ${snapshot}, which is from before.\n` +
          `To go on, run this again${changes && ` with ${changes}`}.`,
      );
      return 1;
    }
  },
});
