import { lookUp, quote } from "@drover/base";
import { about, block, bool, type Infer, oneOf, type Problem, string } from "@drover/model";

/** The suites for TLS 1.2 that Nomad knows, with OpenSSL's names. The first six are the default. */
const CIPHERS = {
  TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256: "ECDHE-ECDSA-AES128-GCM-SHA256",
  TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256: "ECDHE-RSA-AES128-GCM-SHA256",
  TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384: "ECDHE-ECDSA-AES256-GCM-SHA384",
  TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384: "ECDHE-RSA-AES256-GCM-SHA384",
  TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305: "ECDHE-ECDSA-CHACHA20-POLY1305",
  TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305: "ECDHE-RSA-CHACHA20-POLY1305",
  TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256: "ECDHE-ECDSA-CHACHA20-POLY1305",
  TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256: "ECDHE-RSA-CHACHA20-POLY1305",
  TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256: "ECDHE-ECDSA-AES128-SHA256",
  TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256: "ECDHE-RSA-AES128-SHA256",
  TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA: "ECDHE-ECDSA-AES128-SHA",
  TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA: "ECDHE-RSA-AES128-SHA",
  TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA: "ECDHE-ECDSA-AES256-SHA",
  TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA: "ECDHE-RSA-AES256-SHA",
  TLS_RSA_WITH_AES_128_GCM_SHA256: "AES128-GCM-SHA256",
  TLS_RSA_WITH_AES_256_GCM_SHA384: "AES256-GCM-SHA384",
  TLS_RSA_WITH_AES_128_CBC_SHA256: "AES128-SHA256",
  TLS_RSA_WITH_AES_128_CBC_SHA: "AES128-SHA",
  TLS_RSA_WITH_AES_256_CBC_SHA: "AES256-SHA",
};

export const Tls = block("tls", {
  EnableHTTP: bool().hcl("http"),
  EnableRPC: bool().hcl("rpc"),
  CAFile: string(),
  CertFile: string(),
  KeyFile: string(),
  VerifyHTTPSClient: bool(),
  VerifyServerHostname: bool(),
  RPCUpgradeMode: bool(),
  TLSMinVersion: oneOf("tls10", "tls11", "tls12", "tls13").default("tls12"),
  /** With commas between. */
  TLSCipherSuites: string(),
  TLSPreferServerCipherSuites: bool().ignored().unless(true).because("The server's order always decides."),
}).check(function* ({ TLSCipherSuites }) {
  for (const name of namesIn(TLSCipherSuites))
    if (!lookUp(CIPHERS, name))
      yield about("TLSCipherSuites", `${quote(name)} is not a supported cipher suite for TLS 1.2.`);
});
export type Tls = Infer<typeof Tls>;

export function ciphersOf({ TLSCipherSuites }: Tls): string[] {
  const chosen = namesIn(TLSCipherSuites).flatMap((name) => lookUp(CIPHERS, name) ?? []);
  return chosen.length > 0 ? chosen : Object.values(CIPHERS).slice(0, 6);
}

function namesIn(list: string): string[] {
  return list.match(/[^\s,]+/g) ?? [];
}

const at = (key: keyof Tls, message: string): Problem => ({ path: ["TLSConfig", key], message });

/** For when all files are merged. */
export function* tlsIsComplete({ TLSConfig: tls }: { TLSConfig: Tls }): Iterable<Problem> {
  const switchedOn = tls.EnableRPC ? "EnableRPC" : tls.EnableHTTP ? "EnableHTTP" : undefined;
  const missing = [
    !tls.CAFile && (tls.EnableRPC || tls.VerifyHTTPSClient) && "ca_file",
    !tls.CertFile && "cert_file",
    !tls.KeyFile && "key_file",
  ].filter(Boolean);
  if (switchedOn && missing.length > 0)
    yield at(switchedOn, `TLS needs ${missing.join(" and ")}. "drover tls" makes such files.`);
  if (tls.VerifyHTTPSClient && !tls.EnableHTTP)
    yield at("VerifyHTTPSClient", "No caller would be verified. Set http = true, or remove this.");
  if (tls.VerifyServerHostname && !tls.EnableRPC)
    yield at("VerifyServerHostname", "No agent would be verified. Set rpc = true, or remove this.");
}

export function* tlsIsStrict({ TLSConfig: tls }: { TLSConfig: Tls }): Iterable<Problem> {
  if (tls.TLSMinVersion < "tls12") yield at("TLSMinVersion", "Nothing older than TLS 1.2 is ever spoken.");
  if (tls.CertFile && !tls.EnableHTTP && !tls.EnableRPC)
    yield at("CertFile", "TLS is off until http or rpc is set to true.");
  if (tls.RPCUpgradeMode)
    yield at(
      "RPCUpgradeMode",
      tls.EnableRPC
        ? "Agents without a certificate are still let in. Remove this once all have one."
        : "It does nothing without rpc = true.",
    );
}
