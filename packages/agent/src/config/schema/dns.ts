import { quote } from "@drover/base";
import { about, block, bool, duration, type Infer, string, strings } from "@drover/model";
import { port } from "./kinds.js";
import { bindable } from "./network.js";

export const DEFAULT_DNS_PORT = 4649;

export const Dns = block("dns", {
  /** Writing the block is enough to turn it on. */
  Enabled: bool().default(true),
  Addresses: strings().default(["127.0.0.1"]).zeroMeansUnset(),
  Port: port().optional(),
  Domain: string().default("drover"),
  TTL: duration(),
  /** Whoever can send a query sees what this may. */
  Token: string(),
}).check(function* ({ Addresses, Domain, TTL }) {
  for (const address of Addresses) yield* bindable("Addresses", address);
  if (Domain.length > 128 || !/^\.?[\w-]{1,63}(\.[\w-]{1,63})*\.?$/.test(Domain))
    yield about("Domain", `${quote(Domain)} is not a domain, such as "consul" or "cluster.internal".`);
  if (TTL % 1e9 !== 0 || TTL > 86_400e9)
    yield about("TTL", 'ttl must be whole seconds up to a day, such as "5s".');
});
export type Dns = Infer<typeof Dns>;
