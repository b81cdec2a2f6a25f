import type { FileInfo } from "@drover/sdk";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { toggle } from "../command-line/flags.js";
import { byteSize, localTime } from "../terminal/format.js";
import { tableOf } from "../terminal/layout.js";
import { choiceFlags, chooseAllocation } from "./choose.js";
import { excerpt, excerptFlags, type Open } from "./excerpt.js";

export const command = clusterCommand({
  args: ["<allocation>", "[path]"],
  details: "The path is relative to the allocation's folder.",
  flags: {
    stat: toggle("Describe the file or folder instead."),
    H: toggle("Give sizes in bytes."),
    ...excerptFlags,
    ...choiceFlags,
    ...verboseFlag,
  },
  async run({ drover, terminal, flags, args: [prefix = "", path] }) {
    const file = { id: (await chooseAllocation(drover, prefix, flags)).ID, path: path || "/" };
    const info = await drover.files.stat(file);
    if (flags.stat) return terminal.print(fileTable([info], flags));
    if (info.IsDir) return terminal.print(fileTable(await drover.files.list(file), flags));
    const open: Open = (from) =>
      from.origin === "start" && !from.follow
        ? drover.files.cat(file)
        : drover.files.stream({ ...file, ...from });
    await terminal.copy(excerpt(open, flags));
  },
});

function fileTable(files: readonly FileInfo[], { stat, H: exact }: { stat: boolean; H: boolean }): string[] {
  return tableOf(files, [
    ["Mode", ({ FileMode }) => FileMode],
    ["Size", ({ Size }) => (exact ? Size : byteSize(Size))],
    ["Modified Time", ({ ModTime }) => localTime(ModTime)],
    stat && ["Content Type", ({ ContentType = "" }) => ContentType],
    ["Name", ({ Name, IsDir }) => (IsDir ? `${Name}/` : Name)],
  ]);
}
