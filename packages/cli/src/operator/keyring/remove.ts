import { clusterCommand } from "../../cluster/cluster-command.js";
import { findOne } from "../../cluster/prefixes.js";
import { toggle } from "../../command-line/flags.js";
import { keyTable } from "./listing.js";

export const command = clusterCommand({
  args: ["<key>"],
  details: "The active key, and any that still encrypts a variable, cannot be removed.",
  flags: {
    force: toggle("Remove it even if running tasks may hold tokens that it signed. Those stop working."),
  },
  async run({ args: [prefix = ""], flags, drover, terminal }) {
    const keys = (await drover.keyring.list()).map((key) => ({ ID: key.KeyID, ...key }));
    const { ID } = await findOne(prefix, {
      noun: "key",
      search: async () => keys.filter(({ KeyID }) => KeyID.startsWith(prefix)),
      list: (matches) => keyTable(matches, { verbose: true }),
    });
    await drover.keyring.remove({ id: ID, force: flags.force });
    terminal.print(`Removed encryption key ${ID}`);
  },
});
