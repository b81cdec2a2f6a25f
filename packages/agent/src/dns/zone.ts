// The records of the cluster's domain. It answers for that alone, and never asks another server.
import { isIP } from "node:net";
import { type Duration, hasCode, type Random, shuffled, toMillis } from "@drover/base";
import type { Answer, Question } from "dns-packet";
import type { Directory, Instance } from "./directory.js";
import { nameOfAddress, readName, type ServiceName } from "./names.js";

export interface Findings {
  readonly outcome: "NOERROR" | "NXDOMAIN" | "REFUSED" | "SERVFAIL";
  readonly answers?: readonly Answer[];
  readonly authorities?: readonly Answer[];
  /** They save the asker a query, and are the first to go if there is no room. */
  readonly additionals?: readonly Answer[];
}

const HOST_NAME = /^(?=.{1,253}$)[\w-]{1,63}(\.[\w-]{1,63})*\.?$/;

export class Zone {
  readonly #directory: Pick<Directory, "find">;
  readonly #random: Random;
  readonly #domain: string;
  readonly #ttl: number;

  constructor(
    directory: Pick<Directory, "find">,
    random: Random,
    { Domain, TTL }: { Domain: string; TTL: Duration },
  ) {
    this.#directory = directory;
    this.#random = random;
    this.#domain = Domain.replace(/^\.|\.$/g, "").toLowerCase();
    this.#ttl = toMillis(TTL) / 1000;
  }

  /** Of a service's answers it makes `most`, since a large one has many more than a message holds. */
  async look(question: Question, most: number): Promise<Findings> {
    const { name, type } = question;
    const isOurs = `.${name}`.toLowerCase().endsWith(`.${this.#domain}`);
    if (!isOurs || !["IN", "ANY"].includes(question.class ?? "") || type === "AXFR" || type === "IXFR")
      return { outcome: "REFUSED" };
    const labels = name.split(".").slice(0, -this.#domain.split(".").length);
    const meant = readName(labels);
    switch (meant.kind) {
      case "service":
        return this.#instancesOf(meant).then(
          (instances) => this.#ofService(question, instances, most),
          (error: unknown) => ({ outcome: hasCode(error, "forbidden") ? "REFUSED" : "SERVFAIL" }),
        );
      case "address":
        return this.#found(isAsked(meant.address, question) ? [this.#address(name, meant.address)] : []);
      case "branch":
        return this.#found(labels.length === 0 && type === "SOA" ? [this.#authority()] : []);
      case "unknown":
        return this.#missing();
    }
  }

  /** A resolver may change the case of a name at random, and a namespace may have capitals of its own. */
  async #instancesOf({ namespace, service, tag }: ServiceName): Promise<Instance[]> {
    const lower = namespace.toLowerCase();
    let instances = await this.#directory.find(lower, service).catch((error: unknown) => {
      if (lower === namespace) throw error;
      return [];
    });
    if (instances.length === 0 && lower !== namespace)
      instances = await this.#directory.find(namespace, service);
    const isTagged = ({ Tags }: Instance): boolean =>
      tag === "" || Tags.some((one) => one.toLowerCase() === tag);
    return instances.filter((one) => isTagged(one) && (HOST_NAME.test(one.Address) || isIP(one.Address)));
  }

  #ofService(question: Question, instances: readonly Instance[], most: number): Findings {
    const { name, type } = question;
    if (instances.length === 0) return this.#missing();
    if (type === "SRV") return this.#locations(name, instances, most);
    const addresses = [...new Set(instances.map(({ Address }) => Address))];
    // An alias must be the only record of its name.
    if (!addresses.some(isIP))
      return this.#found(
        shuffled(this.#random, addresses, 1).map((data) => ({ type: "CNAME", name, ttl: this.#ttl, data })),
      );
    const ips = addresses.filter((one) => isAsked(one, question));
    return this.#found(shuffled(this.#random, ips, most).map((ip) => this.#address(name, ip)));
  }

  #locations(name: string, instances: readonly Instance[], most: number): Findings {
    const distinct = new Map(instances.map((one) => [`${one.Address} ${one.Port}`, one]));
    const drawn = shuffled(this.#random, distinct.values(), most);
    const ips = drawn.map(({ Address }) => Address).filter(isIP);
    const targets = new Map(ips.map((ip) => [ip, `${nameOfAddress(ip)}.${this.#domain}`]));
    return {
      outcome: "NOERROR",
      answers: drawn.map(({ Address, Port }) => ({
        type: "SRV",
        name,
        ttl: this.#ttl,
        data: { priority: 1, weight: 1, port: Port, target: targets.get(Address) ?? Address },
      })),
      additionals: Array.from(targets, ([ip, target]) => this.#address(target, ip)),
    };
  }

  #address(name: string, ip: string): Answer {
    return { type: isIP(ip) === 4 ? "A" : "AAAA", name, ttl: this.#ttl, data: ip.replace(/%.*/, "") };
  }

  #found(answers: readonly Answer[]): Findings {
    return answers.length > 0
      ? { outcome: "NOERROR", answers }
      : { outcome: "NOERROR", authorities: [this.#authority()] };
  }

  #missing(): Findings {
    return { outcome: "NXDOMAIN", authorities: [this.#authority()] };
  }

  /** It tells resolvers how long they may remember that there is no record. */
  #authority(): Answer {
    const [name, ttl] = [this.#domain, this.#ttl];
    const timers = { serial: 1, refresh: 3600, retry: 600, expire: 86_400, minimum: ttl };
    return { type: "SOA", name, ttl, data: { mname: name, rname: name, ...timers } };
  }
}

function isAsked(address: string, { type }: { readonly type: string }): boolean {
  const version = isIP(address);
  return version !== 0 && (type === "ANY" || type === (version === 4 ? "A" : "AAAA"));
}
