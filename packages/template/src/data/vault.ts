// The functions that read Vault. Descriptions leave out the data that is written, which may be secret.
import type { Dictionary } from "@drover/base";
import { Fault } from "../errors.js";
import { fixed, type Functions, string, variadic } from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { type Bytes, toText } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { Mapping, Pointer, Struct, type Value } from "../values/value.js";
import { partsOf } from "./arguments.js";
import type { Json, Secret } from "./queries.js";
import { fromJson, record, stringMap, stringsOf, textOf } from "./records.js";

export const vaultFunctions: Functions<PassContext> = {
  secret: variadic([], string, ([argument, ...pairs], { pass, meter }) => {
    if (argument === undefined) return null;
    const path = pathOf(argument);
    const secret =
      pairs.length === 0
        ? pass.ask("vault.read", { path }, `vault.read(${path})`)
        : pass.ask("vault.write", { path, data: dataOf(pairs) }, `vault.write(${path})`);
    return secret ? secretRecord(secret, meter) : null;
  }),
  secrets: fixed([string], (argument, { pass, meter }) => {
    const path = argument && pathOf(argument);
    const names = (path && pass.ask("vault.list", { path }, `vault.list(${path})`)) || [];
    return stringsOf(names.toSorted(), meter);
  }),
  pkiCert: variadic([], string, ([argument, ...pairs], { pass, meter }) => {
    if (argument === undefined) return null;
    const path = pathOf(argument);
    const secret = pass.ask("vault.pki", { path, data: dataOf(pairs) }, `vault.pki(${path})`);
    return secret ? certificateOf(secret, meter) : null;
  }),
};

function* secretRecord(secret: Secret, meter: Meter): Work<Value> {
  const { auth } = secret;
  return record("Secret", {
    RequestID: textOf(secret.request_id, meter),
    LeaseID: textOf(secret.lease_id, meter),
    LeaseDuration: BigInt(secret.lease_duration ?? 0),
    Renewable: secret.renewable ?? false,
    Data: secret.data ? yield* fromJson(secret.data as Json, meter, true) : new Mapping(null),
    Warnings: stringsOf(secret.warnings, meter),
    Auth: auth
      ? record("SecretAuth", {
          ClientToken: textOf(auth.client_token, meter),
          Accessor: textOf(auth.accessor, meter),
          Policies: stringsOf(auth.policies, meter),
          Metadata: stringMap(auth.metadata, meter),
          LeaseDuration: BigInt(auth.lease_duration),
          Renewable: auth.renewable,
        })
      : new Pointer("dependency.SecretAuth"),
    WrapInfo: new Pointer("dependency.SecretWrapInfo"),
  });
}

function certificateOf({ data }: Secret, meter: Meter): Value {
  const pem = (text: unknown): string => (typeof text === "string" && text ? `${text.trimEnd()}\n` : "");
  const chain = data?.["ca_chain"];
  const certificate: Struct = new Struct(
    "dependency.PemEncoded",
    {
      Cert: textOf(pem(data?.["certificate"]), meter),
      Key: textOf(pem(data?.["private_key"]), meter),
      CA: textOf(pem(data?.["issuing_ca"]), meter),
      CAChain: stringsOf(Array.isArray(chain) ? chain.map(pem) : null, meter),
    },
    // Older templates say `.Data.Cert`.
    { methods: () => ({ Data: fixed([], () => certificate) }) },
  );
  return certificate;
}

function pathOf(argument: Bytes): string {
  return partsOf(argument, /^[\s/]*(?<path>[^\s/](?:.*[^\s/])?)[\s/]*$/, "a path").path ?? "";
}

function dataOf(pairs: readonly Bytes[]): Dictionary<string> {
  return Object.fromEntries(
    pairs.filter(Boolean).map((pair) => {
      const at = pair.indexOf("=");
      if (at < 0) throw new Fault('each argument after the path must be "key=value"');
      return [toText(pair.slice(0, at)).trim(), toText(pair.slice(at + 1)).trim()];
    }),
  );
}
