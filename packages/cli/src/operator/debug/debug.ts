import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  childOf,
  counted,
  DroverError,
  type Duration,
  quote,
  systemClock,
  toMillis,
  toTimestamp,
} from "@drover/base";
import type { Drover } from "@drover/sdk";
import { create } from "tar";
import { interruption } from "../../agents/interruption.js";
import { logLevelFlag } from "../../agents/monitor.js";
import { clusterCommand } from "../../cluster/cluster-command.js";
import { period, text, toggle, UsageError, type ValuesOf, whole } from "../../command-line/flags.js";
import { Capture, fileNameOf } from "./capture.js";
import { gatherEvents, gatherFrom, gatherState, type Pace, type Subject } from "./gather.js";

const debugFlags = {
  duration: period("For how long to gather. Default: 5m."),
  interval: period("The time between readings of the state. Default: 30s."),
  "log-level": logLevelFlag,
  "server-id": text(
    "names",
    'The servers to look into, with commas between: "all", the default, "leader", or names.',
  ),
  "node-id": text("ids", 'The same for nodes: "all", the default, or the starts of IDs.'),
  "node-class": text("name", "Only nodes of this class."),
  "max-nodes": whole("At most this many nodes; 0 for no limit.", 10),
  "pprof-duration": period("For how long to profile. Default: 1s."),
  "pprof-interval": period("The time between captures of what each process waits on. Default: 250ms."),
  "event-topic": text("topics", 'Events to record, with commas between, or "all". Default: none.'),
  "event-index": whole("Record events from this index on.", 0),
  stale: toggle("Read from any server, as is needed with no leader."),
  output: text("folder", "Leave the files in a new folder within this one, and make no archive."),
  verbose: toggle("List what could not be gathered."),
  "log-include-location": toggle(""),
};

type Given = ValuesOf<typeof debugFlags>;

export const command = clusterCommand({
  args: [],
  details: `It holds the cluster's state over time, and agents' logs and profiles. Logs are from the level trace up,
    unless another is given. Ctrl-C ends it early, and keeps what there is.`,
  flags: debugFlags,
  async run({ drover, terminal, flags }) {
    const { durationMs, ...pace } = paceOf(flags);
    await drover.status.leader();
    const name = `drover-debug-${toTimestamp(systemClock.now()).slice(0, 19).replace("T", "-").replaceAll(":", "")}Z`;
    const parent = flags.output ?? (await mkdtemp(join(tmpdir(), "drover-debug-")));
    await mkdir(parent, { recursive: true });
    await mkdir(join(parent, name), { mode: 0o700 });
    const { controller: time } = childOf(interruption());
    const capture = new Capture(join(parent, name), time.signal);
    try {
      const subjects = await subjectsOf(capture, drover, flags);
      terminal.print(`Gathering from ${counted(subjects.length, "agent")} for ${durationMs / 1000}s...`);
      const topics = listed(flags["event-topic"] ?? "none").map((topic) => (topic === "all" ? "*" : topic));
      const cancel = systemClock.after(durationMs, () => time.abort());
      await Promise.all([
        gatherState(capture, drover, pace, flags.stale),
        ...subjects.map((subject) =>
          gatherFrom(capture, drover, subject, pace, flags["log-level"] ?? "trace"),
        ),
        topics.length > 0 && gatherEvents(capture, drover, topics, flags["event-index"]),
      ]).finally(cancel);

      const { problems } = capture;
      await writeFile(join(capture.folder, "problems.txt"), problems.map((line) => `${line}\n`).join(""));
      if (problems.length > 0)
        terminal.complain(
          flags.verbose
            ? problems.join("\n")
            : `${counted(problems.length, "file")} could not be gathered: see problems.txt.`,
          "yellow",
        );
      if (flags.output) return terminal.print(`Created debug directory: ${capture.folder}`);
      await create({ gzip: true, cwd: parent, file: `${name}.tar.gz`, mode: 0o600 }, [name]);
      terminal.print(`Created debug archive: ${name}.tar.gz`);
    } finally {
      if (!flags.output) await rm(parent, { recursive: true, force: true });
    }
  },
});

function paceOf(flags: Given): Pace & { durationMs: number } {
  const ms = (given: Duration | undefined, usual: number): number =>
    given === undefined ? usual : toMillis(given);
  const durationMs = ms(flags.duration, 300_000);
  const intervalMs = ms(flags.interval, Math.min(30_000, durationMs));
  const profileMs = Math.min(ms(flags["pprof-duration"], 1000), durationMs);
  const profileIntervalMs = Math.min(ms(flags["pprof-interval"], 250), profileMs);
  if (intervalMs === 0 || intervalMs > durationMs)
    throw new UsageError("-interval must be above 0, and at most -duration.");
  if (profileMs > 0 && profileIntervalMs === 0) throw new UsageError("-pprof-interval must be above 0.");
  return { durationMs, intervalMs, profileMs, profileIntervalMs };
}

async function subjectsOf(capture: Capture, drover: Drover, flags: Given): Promise<Subject[]> {
  const [members, nodes] = await Promise.all([
    capture.json("cluster/members.json", (options) => drover.agent.members({}, options)),
    capture.json("cluster/nodes.json", (options) => drover.nodes.list({ stale: flags.stale }, options)),
    capture.json("cluster/agent-self.json", (options) => drover.agent.self({}, options)),
    capture.json("cluster/regions.json", (options) => drover.status.regions({}, options)),
    capture.json("cluster/namespaces.json", (options) =>
      drover.namespaces.list({ stale: flags.stale }, options),
    ),
  ]);
  const ownServers = members?.Members.filter(({ Tags }) => Tags["region"] === members.ServerRegion).map(
    ({ Name }) => Name,
  );
  const servers = listed(flags["server-id"] ?? "all").flatMap((name) =>
    name === "all" ? (ownServers ?? []) : name,
  );
  const chosen = listed(flags["node-id"] ?? "all").flatMap((prefix) => {
    const matches =
      nodes?.filter(({ ID, Status }) => (prefix === "all" ? Status === "ready" : ID.startsWith(prefix))) ??
      [];
    if (matches.length === 0 && prefix !== "all")
      throw new DroverError("not-found", `No node(s) with prefix ${quote(prefix)} found`);
    return matches
      .filter(({ NodeClass }) => NodeClass === (flags["node-class"] ?? NodeClass))
      .map(({ ID }) => ID);
  });
  return [
    ...[...new Set(servers)].map((server_id) => ({
      folder: `server/${fileNameOf(server_id)}`,
      whose: { server_id },
    })),
    ...[...new Set(chosen)]
      .slice(0, flags["max-nodes"] || Infinity)
      .map((node_id) => ({ folder: `client/${fileNameOf(node_id)}`, whose: { node_id } })),
  ];
}

function listed(names: string): string[] {
  return names
    .split(",")
    .map((name) => name.trim())
    .filter((name) => name !== "" && name !== "none");
}
