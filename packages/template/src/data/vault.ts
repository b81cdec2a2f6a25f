// The functions that read Vault. Descriptions leave out the data that is written, which may be secret.
import type { Dictionary } from "@drover/base";
import { Fault } from "../errors.js";
import { fixed, type Functions, string, variadic } from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { type Bytes, toText } from "../values/bytes.js";
import { partsOf } from "./arguments.js";
import { fromJson } from "./records.js";

export const vaultFunctions: Functions<PassContext> = {
  secret: variadic([], string, ([argument, ...pairs], { pass, meter }) => {
    if (argument === undefined) return null;
    const path = pathOf(argument);
    const secret =
      pairs.length === 0
        ? pass.ask("vault.read", { path }, `vault.read(${path})`)
        : pass.ask("vault.write", { path, data: dataOf(pairs) }, `vault.write(${path})`);
    return fromJson(secret ?? null, meter);
  }),
  secrets: fixed([string], (argument, { pass, meter }) => {
    const path = argument && pathOf(argument);
    return fromJson((path && pass.ask("vault.list", { path }, `vault.list(${path})`)) || [], meter);
  }),
  pkiCert: variadic([], string, ([argument, ...pairs], { pass, meter }) => {
    if (argument === undefined) return null;
    const path = pathOf(argument);
    return fromJson(
      pass.ask("vault.pki", { path, data: dataOf(pairs) }, `vault.pki(${path})`) ?? null,
      meter,
    );
  }),
};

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
