// The `var` commands spell `-t` as `-out go-template -template`.
import { text, UsageError } from "../command-line/flags.js";
import type { Terminal } from "../terminal/terminal.js";

export const templateFlag = { template: text("template", "The Go template for -out go-template.") };

/** Gives what prints a result through the template, if there is one. A mistake in it is thrown before anything is done. */
export async function templateOf(
  { out, template }: { readonly out?: string | undefined; readonly template?: string | undefined },
  terminal: Terminal,
): Promise<((result: unknown) => Promise<void>) | undefined> {
  if ((out === "go-template") !== Boolean(template))
    throw new UsageError("-out go-template and -template go together.");
  if (!template) return undefined;
  const { printerOf } = await import("../cluster/templated.js");
  return printerOf(template, terminal);
}
