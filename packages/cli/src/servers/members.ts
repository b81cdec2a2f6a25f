import { compareText, formatAddress } from "@drover/base";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { toggle } from "../command-line/flags.js";
import { inOrder } from "../terminal/format.js";
import { tableOf } from "../terminal/layout.js";

export const command = clusterCommand({
  args: [],
  flags: {
    verbose: toggle("Show each server's feature level, as Protocol, and its tags."),
    detailed: toggle(""),
    ...formatFlags,
  },
  async run({ drover, terminal, flags }) {
    const { Members } = await drover.agent.members();
    const regions = new Set(
      Members.filter(({ Status }) => Status !== "failed").map(({ Tags }) => Tags.region),
    );
    // A region that does not answer has no leader to show.
    const leaders = await Promise.all(
      Array.from(regions, (region) =>
        drover
          .within({ region })
          .status.leader()
          .catch(() => ""),
      ),
    );
    const members = Members.toSorted((a, b) => compareText(a.Name, b.Name)).map((member) => {
      const { rpc_addr: host = member.Addr, port } = member.Tags;
      return {
        member,
        tags: member.Tags,
        leads: leaders.includes(formatAddress({ host, port: Number(port) })),
      };
    });
    if (flags.json)
      return terminal.printJson(
        members.map(({ member, tags, leads }) => ({ ...member, Tags: { ...tags, Leader: String(leads) } })),
      );

    const verbose = flags.verbose || flags.detailed;
    terminal.print(
      tableOf(members, [
        ["Name", ({ member }) => member.Name],
        ["Address", ({ member }) => member.Addr],
        ["Port", ({ member }) => member.Port],
        ["Status", ({ member }) => member.Status],
        ["Leader", ({ leads }) => leads],
        verbose && ["Protocol", ({ tags }) => tags.feature_level ?? ""],
        ["Raft Version", ({ tags }) => tags.raft_vsn ?? ""],
        ["Build", ({ tags }) => tags.build ?? ""],
        ["Datacenter", ({ tags }) => tags.dc ?? ""],
        ["Region", ({ tags }) => tags.region ?? ""],
        verbose && [
          "Tags",
          ({ tags }) =>
            inOrder(tags)
              .map((tag) => tag.join("="))
              .join(","),
        ],
      ]),
    );
  },
});
