import { clusterCommand } from "../cluster/cluster-command.js";
import { pageParams, pagingFlags } from "../cluster/paging.js";
import { choice, lacking } from "../command-line/flags.js";
import { localTime } from "../terminal/format.js";
import { table, tableOf } from "../terminal/layout.js";
import { templateFlag, templateOf } from "./template-flag.js";

export const command = clusterCommand({
  args: ["[prefix]"],
  flags: {
    out: choice(
      ["table", "terse", "json", "go-template"],
      "How to print them. Default: table on a terminal, and otherwise json.",
    ),
    ...pagingFlags,
    ...templateFlag,
    ...lacking("ui"),
  },
  async run({ args: [prefix], flags, drover, terminal }) {
    const throughTemplate = await templateOf(flags, terminal);
    const {
      value: variables,
      index,
      nextToken,
    } = await drover.variables.list.withMeta({ prefix, ...pageParams(flags) });
    const form = flags.out ?? (terminal.isScreen ? "table" : "json");
    if (form === "json") {
      const QueryMeta = { LastIndex: index, NextToken: nextToken ?? "" };
      return terminal.printJson(flags["per-page"] ? { Data: variables, QueryMeta } : variables);
    }

    if (throughTemplate) {
      await throughTemplate(variables);
    } else if (form === "terse") {
      terminal.print(
        table(
          variables.map(({ Namespace, Path }) => (drover.namespace === "*" ? [Namespace, Path] : [Path])),
        ),
      );
    } else if (variables.length === 0) {
      terminal.print("No matching variables found");
    } else {
      terminal.print(
        tableOf(variables, [
          ["Namespace", ({ Namespace }) => Namespace],
          ["Path", ({ Path }) => Path],
          ["Last Updated", ({ ModifyTime }) => localTime(ModifyTime)],
        ]),
      );
    }
    if (nextToken) terminal.complain(`Next page token: ${nextToken}`, "yellow");
  },
});
