// Joins this process's streams to those of a command in a task.
import { DroverError, InvariantViolation, quote } from "@drover/base";
import type { CallOptions, CommandInput, ExecOutput } from "@drover/sdk";
import { type Flag, setting, toggle, UsageError, type ValuesOf } from "../command-line/flags.js";
import type { Terminal } from "../terminal/terminal.js";
import { untilEscape } from "./escape.js";

const escapeFlag: Flag<string | undefined> = {
  help: 'On a terminal, this and a dot at the start of a line hang up. "none" turns that off. Default: ~.',
  placeholder: "character",
  initial: "~",
  read(given, name) {
    if (given === "none") return undefined;
    if (Buffer.byteLength(given) === 1) return given;
    throw new UsageError(`-${name} must be one ASCII character or "none"; got ${quote(given)}.`);
  },
};

export const attachFlags = {
  i: toggle("Pass on standard input. Default: true.", true),
  t: setting("Give the command a terminal. Default: true if input and output are both on one."),
  e: escapeFlag,
};

type Start = (input: CommandInput & { tty: boolean }, options: CallOptions) => AsyncIterable<ExecOutput>;

/** Gives the command's exit code. */
export async function attach(
  terminal: Terminal,
  flags: ValuesOf<typeof attachFlags>,
  start: Start,
): Promise<number> {
  const isTyped = flags.i && terminal.canAsk;
  const tty = flags.t ?? (isTyped && terminal.isScreen);
  const isRaw = tty && isTyped;
  const attached = new AbortController();
  const { signal } = attached;
  const hangUp = (): void => attached.abort(new DroverError("unavailable", "Connection closed"));
  const keys = isRaw && flags.e !== undefined ? untilEscape(terminal.input, flags.e, hangUp) : terminal.input;

  const restore = isRaw ? await terminal.passKeysThrough() : undefined;
  try {
    const input = { tty, stdin: flags.i ? keys : undefined, sizes: tty ? terminal.sizes(signal) : undefined };
    for await (const output of start(input, { signal })) {
      if ("exitCode" in output) return output.exitCode;
      await terminal.copy([output.data], output.stream);
    }
    throw new InvariantViolation("A command's output ended without its exit code.");
  } finally {
    attached.abort();
    restore?.();
  }
}
