import type { Dictionary } from "@drover/base";
import type { Terminal } from "../terminal/terminal.js";
import type { Flags, ValuesOf } from "./flags.js";

/** What a command is run with. */
export interface Invocation<F extends Flags> {
  readonly flags: ValuesOf<F>;
  /** As many as the command declares. */
  readonly args: readonly string[];
  readonly env: Dictionary<string | undefined>;
  readonly terminal: Terminal;
}

export interface Command<F extends Flags = Flags> {
  /** As help shows them: `<needed>`, `[optional]`, and `<repeatable>...` last. */
  readonly args: readonly string[];
  /** What help says after the summary. */
  readonly details?: string;
  readonly flags: F;
  /** Its arguments end in another program's command line, so its own flags must come first. */
  readonly wrapsProgram?: boolean;
  /** The exit code if it throws or is used wrongly, when that is not 1. */
  readonly failureCode?: number;
  /** Gives the exit code; none is 0. */
  run(invocation: Invocation<F>): Promise<number | void> | void;
}

export function defineCommand<F extends Flags>(command: Command<F>): Command<F> {
  return command;
}

/** A row of the table of commands. Its code loads only when it is chosen, so that every command starts quickly. */
export interface Listing {
  readonly summary: string;
  readonly load: () => Promise<{ command: Command }>;
  /** A second, shorter name. */
  readonly alias?: string;
  /** What Nomad once called it. It still works, but help does not offer it. */
  readonly formerly?: string;
}

/** By name, such as `job run`. */
export type CommandTable = Dictionary<Listing>;
