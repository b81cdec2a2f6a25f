import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { tableOf } from "../terminal/layout.js";
import { NONE_FOUND, tagList } from "./listing.js";

export const command = clusterCommand({
  args: [],
  flags: formatFlags,
  async run({ drover, terminal, flags }) {
    const namespaces = await drover.services.list();
    if (flags.json) return terminal.printJson(namespaces);
    const services = namespaces.flatMap(({ Namespace, Services }) =>
      Services.map((one) => ({ Namespace, ...one })),
    );
    if (services.length === 0) return terminal.print(NONE_FOUND);
    terminal.print(
      tableOf(services, [
        ["Service Name", ({ ServiceName }) => ServiceName],
        drover.namespace === "*" && ["Namespace", ({ Namespace }) => Namespace],
        ["Tags", ({ Tags }) => tagList(Tags)],
      ]),
    );
  },
});
