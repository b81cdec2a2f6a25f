import { type Dictionary, DroverError, quote } from "@drover/base";

const DEFAULT_ADDRESS = "http://127.0.0.1:4646";

/** What is left out comes from `DROVER_ADDR`, `_NAMESPACE`, `_REGION` and `_TOKEN`, or else their `NOMAD_` twins. */
export interface ConnectOptions {
  /** Of any agent. Default: http://127.0.0.1:4646. */
  readonly address?: string | undefined;
  readonly namespace?: string | undefined;
  readonly region?: string | undefined;
  readonly token?: string | undefined;
}

export interface Settings extends Omit<ConnectOptions, "address"> {
  readonly address: URL;
}

export function settingsOf(options: ConnectOptions, env: Dictionary<string | undefined>): Settings {
  const choose = (given: string | undefined, name: string): string | undefined =>
    [given, env[`DROVER_${name}`], env[`NOMAD_${name}`]].map((text) => text?.trim()).find(Boolean);
  const token = choose(options.token, "TOKEN");
  if (token !== undefined && /[^ -~]/.test(token))
    throw new DroverError("invalid", "The token holds a character that no token has, such as a line break.");
  return {
    address: parseUrl(choose(options.address, "ADDR") ?? DEFAULT_ADDRESS),
    namespace: choose(options.namespace, "NAMESPACE"),
    region: choose(options.region, "REGION"),
    token,
  };
}

function parseUrl(text: string): URL {
  const full = text.includes("://") ? text : `http://${text}`;
  if (/^https?:/i.test(full) && URL.canParse(full)) return new URL(full);
  throw new DroverError("invalid", `${quote(text)} is not an agent's address.`, {
    hint: `Write it as in ${DEFAULT_ADDRESS}.`,
  });
}
