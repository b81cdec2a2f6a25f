// The extension that confines a CA to some DNS zones. The library has no class for it.
import { AsnConvert } from "@peculiar/asn1-schema";
import { GeneralName, GeneralSubtree, GeneralSubtrees, NameConstraints } from "@peculiar/asn1-x509";
import { x509 } from "./x509.js";

export const NAME_CONSTRAINTS = "2.5.29.30";

export function permitting(domains: readonly string[]): Uint8Array<ArrayBuffer> {
  const subtrees = domains.map((dNSName) => new GeneralSubtree({ base: new GeneralName({ dNSName }) }));
  return new Uint8Array(
    AsnConvert.serialize(new NameConstraints({ permittedSubtrees: new GeneralSubtrees(subtrees) })),
  );
}

/** Empty if it may vouch for any. */
export function permittedDomains(certificate: string): string[] {
  const extension = new x509.X509Certificate(certificate).getExtension(NAME_CONSTRAINTS);
  const subtrees = extension && AsnConvert.parse(extension.value, NameConstraints).permittedSubtrees;
  return [...(subtrees ?? [])].flatMap(({ base }) => base.dNSName ?? []);
}
