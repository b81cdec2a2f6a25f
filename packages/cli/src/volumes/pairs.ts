import type { Dictionary } from "@drover/base";
import { repeated, UsageError } from "../command-line/flags.js";

export const secretFlag = {
  secret: repeated("key=value", "A secret for the plugin, over the volume's own."),
};

/** The error does not quote what was given, which may be a secret. */
export function pairsIn(flag: string, given: readonly string[]): Dictionary<string> {
  return Object.fromEntries(
    given.map((text) => {
      const at = text.indexOf("=");
      if (at < 1) throw new UsageError(`-${flag} must be in the form key=value.`);
      return [text.slice(0, at), text.slice(at + 1)];
    }),
  );
}
