import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { lookUp, quote } from "@drover/base";
import { defineCommand } from "./command-line/command.js";
import { toggle, UsageError } from "./command-line/flags.js";

const FOR_BASH = "complete -o default -C drover drover";

const SHELLS = {
  bash: { file: ".bashrc", line: FOR_BASH },
  zsh: { file: ".zshrc", line: `autoload -U +X bashcompinit && bashcompinit && ${FOR_BASH}` },
  fish: {
    file: ".config/fish/config.fish",
    line: "complete -c drover -a '(COMP_LINE=(commandline -cp) drover)'",
  },
};

export const command = defineCommand({
  args: ["[bash | zsh | fish]"],
  details:
    "It prints the line that has a shell complete commands, flags and IDs. The default is the shell in SHELL.",
  flags: {
    install: toggle("Add the line to that shell's start-up file."),
    uninstall: toggle("Take it out again."),
  },
  run({ terminal, flags, env, args: [name = env["SHELL"]?.split("/").at(-1) ?? "bash"] }) {
    const shell = lookUp(SHELLS, name);
    if (!shell) throw new UsageError(`There is no completion for ${quote(name)}: name bash, zsh or fish.`);
    if (!flags.install && !flags.uninstall) return terminal.print(shell.line);
    const path = join(env["HOME"] ?? homedir(), shell.file);
    // Latin-1 keeps every byte of somebody's file as it is.
    const text = existsSync(path) ? readFileSync(path, "latin1") : "";
    const isThere = text.split("\n").includes(shell.line);
    if (flags.uninstall && isThere)
      writeFileSync(
        path,
        text
          .split("\n")
          .filter((line) => line !== shell.line)
          .join("\n"),
        "latin1",
      );
    if (flags.install && !isThere) {
      mkdirSync(dirname(path), { recursive: true });
      appendFileSync(path, `${text === "" || text.endsWith("\n") ? "" : "\n"}${shell.line}\n`);
    }
    terminal.print(
      `Completion is ${flags.install ? "in" : "not in"} ${path}. It takes a new shell to notice.`,
    );
  },
});
