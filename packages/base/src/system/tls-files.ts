// From the names of PEM files to what Node's TLS takes.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DroverError, messageOf } from "../errors.js";
import { readCertificates, readKeyPair } from "./pem-files.js";

/** Not a ready context, which Node's pool of connections would not tell from another client's. */
export interface TlsOptions {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly servername?: string;
  readonly rejectUnauthorized?: boolean;
  readonly allowPartialTrustChain?: boolean;
}

export interface TlsChoices {
  readonly caCert: string | undefined;
  readonly caPath: string | undefined;
  readonly clientCert: string | undefined;
  readonly clientKey: string | undefined;
  readonly serverName: string | undefined;
  readonly skipsVerify: boolean;
}

export function tlsOptionsOf({
  caCert,
  caPath,
  clientCert,
  clientKey,
  serverName,
  skipsVerify,
}: TlsChoices): TlsOptions {
  if (!clientCert !== !clientKey)
    throw new DroverError("invalid", "A client certificate and its key must be given together.");
  const ca = caCert ? readCertificates("CA", caCert).join("") : caPath && authoritiesIn(caPath);
  const own = clientCert && clientKey ? readKeyPair(clientCert, clientKey) : undefined;
  return {
    // As in Go, an intermediate CA is trusted without its root.
    ...(ca && { ca, allowPartialTrustChain: true }),
    ...(own && { cert: own.chain, key: own.key }),
    ...(serverName && { servername: serverName }),
    ...(skipsVerify && { rejectUnauthorized: false }),
  };
}

/** Such a folder often holds other things too. */
function authoritiesIn(folder: string): string {
  const unusable = (reason: string): Error =>
    new DroverError("invalid", `Cannot use the CA folder ${JSON.stringify(folder)}: ${reason}.`);
  let names: string[];
  try {
    names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  } catch (error) {
    throw unusable(messageOf(error));
  }
  const found = names.flatMap((name) => {
    try {
      return readCertificates("CA", join(folder, name));
    } catch {
      return [];
    }
  });
  if (found.length === 0) throw unusable("it holds no certificate in PEM");
  return found.join("");
}
