// Plugins quote their requests in errors, and those go on to task events, logs and users.
import type { Dictionary } from "@drover/base";
import type { Capability } from "@drover/rpc";

const LONGEST_MESSAGE = 1024;
/** Shorter ones are hidden only as whole words, or little of a message would be left. */
const SHORTEST_ANYWHERE = 4;

interface Secretive {
  readonly Secrets?: Dictionary<string>;
  readonly Capability?: Capability;
  readonly Capabilities?: readonly Capability[];
}

export function withoutSecrets(message: string, request: object): string {
  const { Secrets = {}, Capability: one, Capabilities = one ? [one] : [] } = request as Secretive;
  const flags = Capabilities.flatMap(({ MountFlags }) =>
    MountFlags.flatMap((flag) => [flag, ...flag.split(",")]),
  );
  const secrets = [
    ...Object.values(Secrets),
    ...flags,
    ...flags.map((flag) => flag.slice(flag.indexOf("=") + 1)),
  ];
  const spellings = secrets.flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret),
  ]);
  const patterns = [...new Set(spellings)]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .map((text) => {
      const literal = text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
      return text.length < SHORTEST_ANYWHERE ? `(?<!\\w)${literal}(?!\\w)` : literal;
    });
  const concealed =
    patterns.length > 0 ? message.replace(new RegExp(patterns.join("|"), "g"), "[REDACTED]") : message;
  return concealed.slice(0, LONGEST_MESSAGE);
}
