import { table } from "../terminal/layout.js";
import type { Command, CommandTable, Listing } from "./command.js";

const WIDTH = 80;

/** Lists the commands of a family, such as `job`, or all of them. */
export function overview(commands: CommandTable, family = ""): string[] {
  const rows = Object.entries(commands)
    .filter(([name]) => family === "" || name.startsWith(`${family} `))
    .map(([name, { summary, alias }]) => [`  ${name}`, alias ? `${summary} (also: ${alias})` : summary]);
  return [
    `Usage: drover ${family && `${family} `}<command> [flags] [arguments]`,
    "",
    "Commands:",
    ...table(rows),
    "",
    "Add -help to a command to see its flags.",
  ];
}

export function helpFor(
  name: string,
  { summary }: Listing,
  { args, details, flags }: Command,
  examples: readonly string[],
): string[] {
  const described = Object.entries(flags)
    .filter(([, { help }]) => help !== "")
    .flatMap(([flag, { placeholder, help }]) => [
      `  -${flag}${placeholder ? `=<${placeholder}>` : ""}`,
      ...wrap(help, "      "),
    ]);
  return [
    ["Usage: drover", name, "[flags]", ...args].join(" "),
    "",
    ...wrap(`${summary}. ${details ?? ""}`, "  "),
    "",
    ...(examples.length > 0 ? ["Examples:", ...examples.map((rest) => `  drover ${name} ${rest}`), ""] : []),
    "Flags:",
    ...described,
  ];
}

function wrap(paragraph: string, indent: string): string[] {
  const line = new RegExp(`\\S.{0,${WIDTH - indent.length - 1}}(?= |$)|\\S+`, "g");
  return (paragraph.trim().replace(/\s+/g, " ").match(line) ?? []).map((text) => indent + text);
}
