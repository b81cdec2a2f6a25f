import { isDictionary, systemClock, systemRandom } from "@drover/base";
import { presenterOf } from "@drover/template";
import type { Terminal } from "../terminal/terminal.js";

/** Gives what prints a result through a template. Into a pipe or a file, the text goes as it is. */
export function printerOf(template: string, terminal: Terminal): (result: unknown) => Promise<void> {
  const present = presenterOf(template, { clock: systemClock, random: systemRandom }, process.env);
  return async (result) => {
    const text = await present(result);
    if (terminal.isScreen) terminal.print(text.split("\n"));
    else await terminal.copy([Buffer.from(`${text}\n`)]);
  };
}

/** Runs a command, and prints what a template makes of each thing that it would have printed as JSON. */
export async function throughTemplate<T>(
  template: string,
  terminal: Terminal,
  run: (terminal: Terminal) => Promise<T>,
): Promise<T> {
  const print = printerOf(template, terminal);
  const results: unknown[] = [];
  const outcome = await run(terminal.withJsonTo((result) => results.push(result)));
  for (const result of results) {
    await print(result).catch((error: unknown) => {
      // A new token is shown only once.
      if (isDictionary(result) && result["SecretID"]) terminal.printJson(result);
      throw error;
    });
  }
  return outcome;
}
