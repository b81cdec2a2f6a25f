// From the words of a command line to an exit code. Every failure ends here, as one message.
import { closest, explain, hasCode, quote } from "@drover/base";
import { type Streams, Terminal } from "../terminal/terminal.js";
import { absentCommands } from "./absent.js";
import type { Command, CommandTable, Invocation, Listing } from "./command.js";
import { type Flags, parseFlags, toggle, UsageError } from "./flags.js";
import { helpFor, overview } from "./help.js";

const HELP = /^(--?h(elp)?|help)$/;
const VERSION = /^--?v(ersion)?$/;

const everywhere = {
  "no-color": toggle("Never use colour. NO_COLOR in the environment does the same."),
  "force-color": toggle("Use colour even when the output is not a terminal."),
  help: toggle("Show this text."),
  h: toggle(""),
};

export interface Shell extends Streams {
  readonly env: Invocation<Flags>["env"];
}

export async function dispatch(
  commands: CommandTable,
  words: readonly string[],
  shell: Shell,
): Promise<number> {
  const [first = "", ...rest] = words;
  // bash adds the command's name, the word that is being typed and the one before. A script may inherit the variable.
  if (
    shell.env.COMP_LINE &&
    (words.length === 0 || shell.env.COMP_LINE.trimStart().startsWith(`${first} `))
  ) {
    const { completionsOf } = await import("./completion.js");
    new Terminal(shell).print(await completionsOf(commands, shell.env));
    return 0;
  }
  const [, installing] = /^--?autocomplete-((?:un)?install)$/.exec(first) ?? [];
  if (installing) return dispatch(commands, ["completion", `-${installing}`], shell);
  if (VERSION.test(first)) return dispatch(commands, ["version", ...rest], shell);
  if (HELP.test(first) && rest.length > 0) return dispatch(commands, [...rest, "-help"], shell);

  const isTyped = (name: string): boolean => name.split(" ").every((word, i) => word === words[i]);
  const absent = Object.entries(absentCommands).find(([name]) => isTyped(name));
  if (absent) {
    new Terminal(shell).complain(`drover has no command ${quote(absent[0])}.\n${absent[1]}`);
    return 1;
  }
  for (const [name, listing] of Object.entries(commands)) {
    const typed = [name, listing.alias, listing.formerly].find((one) => one && isTyped(one));
    if (typed) return execute(name, listing, words.slice(typed.split(" ").length), shell);
  }
  return guide(commands, words, new Terminal(shell));
}

async function execute(
  name: string,
  listing: Listing,
  words: readonly string[],
  shell: Shell,
): Promise<number> {
  const { command } = await listing.load();
  const flags = { ...command.flags, ...everywhere };
  let terminal = new Terminal(shell);
  try {
    const { values, args } = parseFlags(flags, words, command);
    const { env } = shell;
    const never = values["no-color"] || env.NO_COLOR || env.NOMAD_CLI_NO_COLOR || env.TERM === "dumb";
    const always = values["force-color"] || env.NOMAD_CLI_FORCE_COLOR;
    const isScreen = shell.stdout.isTTY === true && env.TERM !== "dumb";
    terminal = new Terminal(shell, { colour: !never && Boolean(always || isScreen), redraws: isScreen });
    if (values.help || values.h) {
      const { examples } = await import("../examples.js");
      terminal.print(helpFor(name, listing, { ...command, flags }, examples[name] ?? []));
      return 0;
    }
    checkArguments(command, args);
    return (await command.run({ flags: values, args, env, terminal })) ?? 0;
  } catch (error) {
    // Scripts tell a refusal by its status.
    terminal.complain(`${hasCode(error, "forbidden") ? "403 " : ""}${explain(error)}`);
    if (error instanceof UsageError) terminal.complain(`For help, run: drover ${name} -help`);
    return command.failureCode ?? 1;
  }
}

function checkArguments({ args: declared }: Command, args: readonly string[]): void {
  const missing = declared.filter((name) => name.startsWith("<"))[args.length];
  if (missing) throw new UsageError(`This command needs ${missing}.`);
  const extra = args[declared.length];
  if (extra !== undefined && !declared.at(-1)?.endsWith("...")) {
    const takes = declared.length > 0 ? `only ${declared.join(" ")}` : "no arguments";
    throw new UsageError(`Unexpected ${quote(extra)}: this command takes ${takes}.`);
  }
}

/** For words that name no command: a list of commands, or the one that was probably meant. */
function guide(commands: CommandTable, words: readonly string[], terminal: Terminal): number {
  const names = Object.keys(commands);
  const isFamily = (count: number): boolean =>
    names.some((name) => name.startsWith(`${words.slice(0, count).join(" ")} `));
  let depth = 0;
  while (depth < words.length && isFamily(depth + 1)) depth++;
  const family = words.slice(0, depth).join(" ");
  const next = words[depth];
  if (next === undefined || HELP.test(next)) {
    terminal.print(overview(commands, family));
    return next === undefined ? 1 : 0;
  }
  const typed = family ? `${family} ${next}` : next;
  const firstWords = Object.entries(commands).flatMap(([name, { alias }]) =>
    [name.replace(/ .*/, ""), alias ?? []].flat(),
  );
  const guess =
    closest(words.slice(0, Math.max(2, depth + 1)).join(" "), names) ??
    (family ? undefined : closest(next, firstWords));
  terminal.complain(
    `This version of drover has no command ${quote(typed)}.${guess ? ` Did you mean ${quote(guess)}?` : ""}`,
  );
  terminal.complain(`For a list, run: drover ${family ? `${family} ` : ""}-help`);
  return 1;
}
