import { DroverError, hasCode, messageOf, quote } from "@drover/base";
import type { Drover } from "@drover/sdk";
import { clusterCommand, formatFlags, verboseFlag } from "../cluster/cluster-command.js";
import { choice, text, toggle } from "../command-line/flags.js";
import { chooseNode } from "../nodes/choose.js";
import { section, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { describeHostVolume, describeVolume } from "./describe.js";
import { findHostVolume, findVolume, hostVolumeTable, volumeTable } from "./listing.js";

const TYPES = ["host", "csi"] as const;
type Type = (typeof TYPES)[number];

const EXTERNAL_PAGE = 100;

export const command = clusterCommand({
  args: ["[volume]"],
  details: "With -verbose, the list also has what each storage system holds, registered or not.",
  flags: {
    type: choice(TYPES, "Only volumes of this type."),
    node: text("id", "List only the volumes on this node."),
    "node-pool": text("name", "List only the host volumes in this pool."),
    short: toggle("Leave out capabilities and allocations."),
    ...verboseFlag,
    ...formatFlags,
  },
  async run({ drover, terminal, flags, args: [typed] }) {
    if (typed !== undefined) {
      if ((flags.type ?? (await typeOf(drover, typed))) === "host") {
        const volume = await drover.hostVolumes.read(await findHostVolume(drover, typed));
        return flags.json ? terminal.printJson(volume) : terminal.print(describeHostVolume(volume, flags));
      }
      const volume = await drover.volumes.read(await findVolume(drover, typed));
      return flags.json ? terminal.printJson(volume) : terminal.print(describeVolume(volume, flags));
    }

    const { "node-pool": node_pool, type = node_pool ? "host" : undefined } = flags;
    const node_id = flags.node && (await chooseNode(drover, flags.node, { self: false }));
    const [host, csi] = await eachAllowed(
      type !== "csi" && drover.hostVolumes.list({ node_id, node_pool }),
      type !== "host" && drover.volumes.list({ node_id }),
    );
    if (flags.json) return terminal.printJson([...(host ?? []), ...(csi ?? [])]);
    const external = csi && flags.verbose ? await externalVolumes(drover) : [];
    const sections = [
      ...section("Dynamic Host Volumes", host ? hostVolumeTable(host, flags) : []),
      ...section("Container Storage Interface", csi ? volumeTable(csi) : []),
    ];
    terminal.print([...sections.slice(1), ...external]);
  },
});

/** A token may be good for one type alone. It throws if that leaves nothing. */
async function eachAllowed<A, B>(
  first: Promise<A> | false,
  second: Promise<B> | false,
): Promise<[A | undefined, B | undefined]> {
  const refusals: DroverError[] = [];
  const settle = async <T>(asked: Promise<T> | false): Promise<T | undefined> =>
    asked === false
      ? undefined
      : asked.catch((error: unknown) => {
          if (!hasCode(error, "forbidden")) throw error;
          return void refusals.push(error);
        });
  const answers = await Promise.all([settle(first), settle(second)]);
  if (refusals[0] && answers.every((answer) => answer === undefined)) throw refusals[0];
  return answers;
}

async function typeOf(drover: Drover, prefix: string): Promise<Type> {
  const [host = [], csi = []] = await eachAllowed(
    drover.hostVolumes.list({ prefix }),
    drover.volumes.list({ prefix }),
  );
  if (host.length === 0 || csi.some(({ ID }) => ID === prefix)) return "csi";
  if (csi.length === 0 || host.some(({ ID, Name }) => ID === prefix || Name === prefix)) return "host";
  const tables = [...hostVolumeTable(host, { verbose: true }), "", ...volumeTable(csi)];
  throw new DroverError(
    "invalid",
    [`Prefix ${quote(prefix)} matched multiple volumes`, "", ...tables].join("\n"),
  );
}

async function externalVolumes(drover: Drover): Promise<Text[]> {
  const lines: Text[] = [];
  const plugins = await drover.plugins
    .list()
    .catch((error: unknown) => (hasCode(error, "forbidden") ? [] : Promise.reject(error)));
  for (const { ID: plugin_id } of plugins.filter(({ ControllersHealthy }) => ControllersHealthy > 0)) {
    // One plugin that cannot list is no reason to hide the others.
    const listed = await tableFor(drover, plugin_id).catch((error: unknown) => [messageOf(error)]);
    lines.push(...section(`External Volumes of ${quote(plugin_id)}`, listed));
  }
  return lines;
}

async function tableFor(drover: Drover, plugin_id: string): Promise<string[]> {
  const volumes = [];
  const seen = new Set<string>();
  for (let next_token = ""; !seen.has(next_token);) {
    seen.add(next_token);
    const page = await drover.volumes.listExternal({ plugin_id, per_page: EXTERNAL_PAGE, next_token });
    volumes.push(...page.Volumes);
    next_token = page.NextToken;
  }
  return tableOf(volumes, [
    ["External ID", ({ ExternalID }) => ExternalID],
    ["Condition", ({ IsAbnormal, Status }) => (IsAbnormal ? `Abnormal (${Status})` : "OK")],
    ["Nodes", ({ PublishedExternalNodeIDs }) => PublishedExternalNodeIDs.join()],
  ]);
}
