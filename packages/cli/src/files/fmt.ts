import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { explain } from "@drover/base";
import { formatFile } from "@drover/jobspec";
import { defineCommand } from "../command-line/command.js";
import { toggle } from "../command-line/flags.js";
import { readFileOrStdin, STDIN } from "../command-line/input-file.js";

export const command = defineCommand({
  args: ["[path]..."],
  details: `A folder stands for its .nomad and .hcl files, and the default is this one. The path - is standard input,
    which is printed.`,
  flags: {
    check: toggle("Change nothing, and exit with 1 if any file is not laid out."),
    list: toggle("Name the files that were not. Default: true.", true),
    write: toggle("Rewrite them. Otherwise they are printed. Default: true.", true),
    recursive: toggle("Go into folders within folders."),
  },
  async run({ terminal, flags, args }) {
    let hasFailed = false;
    for (const path of (args.length > 0 ? args : ["."]).flatMap((one) => filesAt(one, flags.recursive))) {
      try {
        const { text, isChanged } = formatFile(await readFileOrStdin(path, terminal));
        if (isChanged && flags.list && path !== STDIN) terminal.print(path);
        if (flags.check) hasFailed ||= isChanged;
        else if (path === STDIN || !flags.write) await terminal.copy([Buffer.from(text)]);
        else if (isChanged) writeFileSync(path, text);
      } catch (error) {
        terminal.complain(explain(error));
        hasFailed = true;
      }
    }
    return hasFailed ? 1 : 0;
  },
});

function filesAt(path: string, recursive: boolean): string[] {
  if (path === STDIN || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith("."))
    .flatMap((entry) => {
      if (entry.isDirectory()) return recursive ? filesAt(join(path, entry.name), true) : [];
      return /\.(nomad|hcl)$/.test(entry.name) ? join(path, entry.name) : [];
    })
    .sort();
}
