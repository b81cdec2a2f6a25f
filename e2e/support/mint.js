// Certificates of any kind, made in this process: a run of the CLI for each would take seconds.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readCertificates, readKeyPair } from "@drover/base";
import { makeAuthority, makeCertificate } from "../../packages/cli/lib/tls/issuing.js";

export class Mint {
  folder = mkdtempSync(join(tmpdir(), "drover-mint-"));
  #files = 0;

  /** Gives a function that issues a certificate for the names given, as the paths `{ca, cert, key}`. */
  async authority({ days = 1, domains = [] } = {}) {
    const own = this.#save(await makeAuthority({ subject: [], days, domains }));
    return async (commonName, { dnsNames = [commonName, "localhost"], lasts = 1 } = {}) => {
      const request = { commonName, dnsNames, ipAddresses: ["127.0.0.1"], days: lasts };
      return { ca: own.cert, ...this.#save(await makeCertificate(readKeyPair(own.cert, own.key), request)) };
    };
  }

  write(text) {
    const path = join(this.folder, `${this.#files++}.pem`);
    writeFileSync(path, text);
    return path;
  }

  remove() {
    rmSync(this.folder, { recursive: true });
  }

  #save({ certificate, key }) {
    return { cert: this.write(certificate), key: this.write(key) };
  }
}

export function materialOf({ ca, cert, key }) {
  return { authorities: readCertificates("CA", ca), ...readKeyPair(cert, key) };
}
