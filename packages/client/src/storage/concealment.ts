// Plugins quote their requests in errors, and those go on to task events, logs and users.
import type { Dictionary } from "@drover/base";
import type { Capability } from "@drover/rpc";
import { REDACTED } from "@drover/model";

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
    // It throws at half of a surrogate pair, which UTF-8 has no way to say.
    encodeURIComponent(Buffer.from(secret).toString()),
  ]);
  const longestFirst = [...new Set(spellings)].filter(Boolean).sort((a, b) => b.length - a.length);
  let shown = "";
  for (let at = 0; at < message.length && shown.length < LONGEST_MESSAGE;) {
    const secret = longestFirst.find((text) => standsAt(text, message, at));
    shown += secret ? REDACTED : message.charAt(at);
    at += secret?.length ?? 1;
  }
  return shown;
}

function standsAt(text: string, message: string, at: number): boolean {
  if (!message.startsWith(text, at)) return false;
  return (
    text.length >= SHORTEST_ANYWHERE || !/\w/.test(message.charAt(at - 1) + message.charAt(at + text.length))
  );
}
