import { type Dictionary, DroverError, quote, type TlsOptions, tlsOptionsOf } from "@drover/base";
import { DEFAULT_ADDRESS, parseUrl } from "./address.js";

/**
 * What is left out comes from `DROVER_ADDR`, `_NAMESPACE`, `_REGION`, `_TOKEN`, `_CACERT`, `_CAPATH`, `_CLIENT_CERT`,
 * `_CLIENT_KEY`, `_TLS_SERVER_NAME`, `_HTTP_AUTH` and `_SKIP_VERIFY`, or else their `NOMAD_` twins.
 */
export interface ConnectOptions {
  /** Of any agent, or a `unix://` socket. Default: `NOMAD_UNIX_ADDR` in a task, or else http://127.0.0.1:4646. */
  readonly address?: string | undefined;
  readonly namespace?: string | undefined;
  readonly region?: string | undefined;
  readonly token?: string | undefined;
  /** `user:password`, for a proxy in front of the agent. */
  readonly httpAuth?: string | undefined;
  /** Where what is left out comes from, if not `process.env`. */
  readonly env?: Dictionary<string | undefined> | undefined;
  /** A PEM file of the CAs to trust, instead of the system's. */
  readonly caCert?: string | undefined;
  /** A folder of such files. `caCert` wins. */
  readonly caPath?: string | undefined;
  /** PEM files, for an agent with `verify_https_client`. */
  readonly clientCert?: string | undefined;
  readonly clientKey?: string | undefined;
  /** The name that the agent's certificate must have, if not the address's host. */
  readonly tlsServerName?: string | undefined;
  /** Trusts any certificate, so anyone on the way can read the token. */
  readonly tlsSkipVerify?: boolean | undefined;
}

export interface Settings extends Pick<ConnectOptions, "namespace" | "region" | "token" | "httpAuth"> {
  readonly address: URL;
  /** Empty unless the address is https. */
  readonly tls: TlsOptions;
}

export function settingsOf(options: ConnectOptions, env: Dictionary<string | undefined>): Settings {
  const choose = (given: string | undefined, name: string): string | undefined =>
    [given, env[`DROVER_${name}`], env[`NOMAD_${name}`]].map((text) => text?.trim()).find(Boolean);
  const token = choose(options.token, "TOKEN");
  if (token !== undefined && /[^ -~]/.test(token))
    throw new DroverError("invalid", "The token holds a character that no token has, such as a line break.");
  const address = parseUrl(
    choose(options.address, "ADDR") ?? choose(undefined, "UNIX_ADDR") ?? DEFAULT_ADDRESS,
  );
  const tls = (): TlsOptions =>
    tlsOptionsOf({
      // A folder that is asked for outranks a file in the environment.
      caCert: options.caPath ? options.caCert : choose(options.caCert, "CACERT"),
      caPath: choose(options.caPath, "CAPATH"),
      clientCert: choose(options.clientCert, "CLIENT_CERT"),
      clientKey: choose(options.clientKey, "CLIENT_KEY"),
      serverName: choose(options.tlsServerName, "TLS_SERVER_NAME"),
      skipsVerify: options.tlsSkipVerify ?? parseSkipVerify(choose(undefined, "SKIP_VERIFY") ?? "false"),
    });
  return {
    address,
    tls: address.protocol === "https:" ? tls() : {},
    namespace: choose(options.namespace, "NAMESPACE"),
    region: choose(options.region, "REGION"),
    token,
    httpAuth: choose(options.httpAuth, "HTTP_AUTH"),
  };
}

function parseSkipVerify(text: string): boolean {
  if (/^(1|t|true|0|f|false)$/i.test(text)) return /^[1t]/i.test(text);
  throw new DroverError(
    "invalid",
    `DROVER_SKIP_VERIFY and NOMAD_SKIP_VERIFY must be true or false; got ${quote(text)}.`,
  );
}
