import { DroverError, messageOf, systemCode } from "@drover/base";
import { shown } from "./address.js";

export const ADDRESS_HINT = "Check that an agent is running there, or set DROVER_ADDR to the address of one.";

const REASONS: Partial<Record<string, string>> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "the connection was closed",
  EHOSTUNREACH: "no route to the host",
  ENETUNREACH: "no route to the host",
  ENOTFOUND: "no such host",
  EPROTO: "it does not speak TLS",
  HPE_INVALID_CONSTANT: "it does not speak HTTP",
};

const CERTIFICATE_HINT =
  "Set DROVER_CLIENT_CERT and DROVER_CLIENT_KEY to a certificate from the cluster's CA, and its key.";

const HINTS: readonly (readonly [code: RegExp, hint: string])[] = [
  [/^EPROTO$/, "If it has no TLS, use an address that begins with http://."],
  [/ALERT_(CERTIFICATE_REQUIRED|HANDSHAKE_FAILURE)/, CERTIFICATE_HINT],
  [/ALTNAME/, "Set DROVER_TLS_SERVER_NAME to a name in its certificate, such as server.global.nomad."],
  [/^UNABLE_TO_|SELF_SIGNED|CERT_SIGNATURE/, "Set DROVER_CACERT to the certificate of the cluster's CA."],
  [/^CERT_/, "Renew the agent's certificate, or check this machine's clock."],
];

/** The agent ended the handshake. In TLS 1.3 that is heard only after the request was sent, but it read none. */
export function isTlsAlert(cause: unknown): boolean {
  return systemCode(cause)?.includes("_ALERT_") ?? false;
}

function reasonOf(cause: unknown): string {
  // OpenSSL's text also gives its source file and line.
  const alert = /:(?:tlsv1\d*|sslv3|ssl\/tls) alert ([a-z ]+)/.exec(messageOf(cause))?.[1];
  if (alert) return `it refused the TLS handshake (${alert})`;
  return REASONS[systemCode(cause) ?? ""] ?? messageOf(cause);
}

/** An agent that does not trust a caller's certificate hangs up without a word. */
function distrustHint(address: URL, cause: unknown): string | undefined {
  const mayDistrust =
    address.protocol === "https:" && /^(socket hang up|.*ECONNRESET|.*EPIPE)$/.test(messageOf(cause));
  return mayDistrust
    ? `If this happens every time, it does not trust the certificate. ${CERTIFICATE_HINT}`
    : undefined;
}

export function unreachable(address: URL, cause: unknown): DroverError {
  const message = `Cannot reach an agent at ${shown(address)}: ${reasonOf(cause)}.`;
  const hint =
    HINTS.find(([code]) => code.test(systemCode(cause) ?? ""))?.[1] ?? distrustHint(address, cause);
  return new DroverError("unavailable", message, { hint: hint ?? ADDRESS_HINT, cause });
}

/** The request may have arrived, but its answer did not. */
export function cutOff(address: URL, cause: unknown, { changes }: { changes: boolean }): DroverError {
  const message = `No complete answer came from ${shown(address)}: ${reasonOf(cause)}.`;
  const hint = distrustHint(address, cause);
  return changes
    ? new DroverError("outcome-unknown", message, {
        hint: `The change may or may not have been made.${hint ? ` ${hint}` : ""}`,
        cause,
      })
    : new DroverError("unavailable", message, { hint, cause });
}
