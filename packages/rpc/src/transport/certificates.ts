// An agent's TLS material, which a reload replaces while its ports stay open.
import { X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContext, type SecureContextOptions } from "node:tls";
import type { Cancel } from "@drover/base";

/** Plain data, so that it can cross to Raft's thread. */
export interface TlsMaterial {
  /** The CAs to trust, one PEM certificate each. */
  readonly authorities: readonly string[];
  /** In PEM: the agent's certificate, and any intermediates after it. */
  readonly chain: string;
  readonly key: string;
  readonly minVersion?: "TLSv1.2" | "TLSv1.3" | undefined;
  /** For TLS 1.2, by OpenSSL's names. */
  readonly ciphers?: readonly string[] | undefined;
}

export class Certificates {
  readonly #watchers = new Set<(material: TlsMaterial) => void>();
  #material: TlsMaterial;
  #context: SecureContext | undefined;

  constructor(material: TlsMaterial) {
    this.#material = material;
  }

  get material(): TlsMaterial {
    return this.#material;
  }

  get context(): SecureContext {
    return (this.#context ??= createSecureContext(contextOptionsOf(this.#material)));
  }

  /** For connections made from now on. Those that are open stay as they are. */
  replace(material: TlsMaterial): void {
    this.#material = material;
    this.#context = undefined;
    for (const watcher of this.#watchers) watcher(material);
  }

  watch(watcher: (material: TlsMaterial) => void): Cancel {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }
}

export function contextOptionsOf(material: TlsMaterial): SecureContextOptions {
  const { authorities, chain, key, minVersion = "TLSv1.2", ciphers } = material;
  return { ca: authorities.map(asAnchor), cert: chain, key, minVersion, ciphers: ciphers?.join(":") };
}

/** In DER: trusted to vouch for TLS servers and clients. */
const TRUST = Buffer.from("3016301406082b0601050507030106082b06010505070302", "hex");

/**
 * Go trusts an intermediate CA that is given without its root, and Nomad's users rely on that. OpenSSL does so only
 * if it is marked as trusted, and Node 20's TLS server has no option for it.
 */
function asAnchor(pem: string): string {
  const { subject, issuer, raw } = new X509Certificate(pem);
  if (subject === issuer) return pem;
  const lines = Buffer.concat([raw, TRUST])
    .toString("base64")
    .replaceAll(/.{1,64}/g, "$&\n");
  return `-----BEGIN TRUSTED CERTIFICATE-----\n${lines}-----END TRUSTED CERTIFICATE-----\n`;
}
