import { decodeText, DroverError } from "@drover/base";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { readSmallInput } from "../command-line/input-file.js";
import { describeToken, show } from "./showing.js";

export const command = clusterCommand({
  args: ["[path]"],
  details: "It works once. A file, or - for standard input, gives the token's secret, which must be a UUID.",
  flags: formatFlags,
  async run(invocation) {
    const { drover, terminal, args } = invocation;
    const [path] = args;
    const BootstrapSecret = path && decodeText(await readSmallInput(path, 1024, terminal)).text.trim();
    // Or the one chance would go to a secret that the caller is not ready to keep.
    if (BootstrapSecret === "") throw new DroverError("invalid", "The secret that was given is empty.");
    show(invocation, await drover.acl.bootstrap({ BootstrapSecret }), describeToken);
  },
});
