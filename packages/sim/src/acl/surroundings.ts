// What a simulated server's ACLs take from outside.
import { DroverError, hours, minutes } from "@drover/base";
import type { AclOptions } from "@drover/server";

const SIGNATURE = "signed";

/** A JWT that any simulated auth method takes for one of its own. Real signatures are checked in real time. */
export function simulatedJwt(claims: object): string {
  return `${Buffer.from(JSON.stringify(claims)).toString("base64url")}.${SIGNATURE}`;
}

export function simulatedAcl(server: { readonly files: Map<string, readonly Uint8Array[]> }): AclOptions {
  return {
    shortestTtl: minutes(1),
    longestTtl: hours(24),
    gcThreshold: hours(1),
    signatures: {
      async verify(jwt) {
        const [claims = "", signature] = jwt.split(".");
        if (signature !== SIGNATURE) throw new DroverError("unauthenticated", "it is not signed");
        return Buffer.from(claims, "base64url");
      },
    },
    async readResetFile() {
      const chunks = server.files.get("acl-bootstrap-reset");
      return chunks && Buffer.concat(chunks).toString();
    },
  };
}
