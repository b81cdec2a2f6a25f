// Asks a cloud's metadata service. It is loaded only where there is reason to think that there is one.
import { type Clock, type Dictionary, withDeadline } from "@drover/base";
import { httpUrl } from "../aws/endpoints.js";
import { send } from "../aws/http.js";
import { InstanceMetadata } from "../aws/instance-metadata.js";
import { CLOUD_SERVICES, type Read, under } from "./clouds.js";
import type { Cloud } from "./dmi.js";
import type { HostFacts } from "./host.js";

const PATIENCE_MS = 2000;
/** It leaves out start-up scripts and keys, which no job constrains on and which may be secret. */
const FIT_FOR_ATTRIBUTE = /^[^\n]{1,255}$/;
const NOTHING: HostFacts = { attributes: {} };

export interface CloudQuery {
  readonly cloud: Cloud;
  /** The one that can give the service's address. */
  readonly variable: string;
  readonly clock: Clock;
  readonly env: Dictionary<string>;
  readonly dmiFolder: string | undefined;
}

/** Gives whatever was answered in time, or nothing if the machine's ID was not. */
export async function probeCloud(query: CloudQuery): Promise<HostFacts> {
  const { cloud, clock } = query;
  const { paths, more, link } = CLOUD_SERVICES[cloud];
  const root = rootOf(query);
  if (!root) return NOTHING;
  const reason = (): Error => new Error("The metadata service did not answer.");
  const deadline = { clock, signal: new AbortController().signal, timeoutMs: PATIENCE_MS, reason };
  const answers = await withDeadline(deadline, async (signal) => {
    const read = await readerOf(query, root, signal);
    const plain = Object.entries(paths).map(async ([name, path]) => [name, await read(path)] as const);
    return (await Promise.all([Promise.all(plain), more?.(read) ?? []])).flat();
  });
  const found = new Map(
    answers.flatMap(([name, value]) =>
      typeof value === "string" && FIT_FOR_ATTRIBUTE.test(value) ? [[name, value]] : [],
    ),
  );
  const [linkName, ...parts] = link;
  if (!found.has(parts.at(-1) ?? "")) return NOTHING;
  return {
    attributes: Object.fromEntries(
      [...found].map(([name, value]) => [under(`platform.${cloud}`, name), value]),
    ),
    links: { [linkName]: parts.flatMap((part) => found.get(part) ?? []).join(".") },
  };
}

function rootOf({ cloud, variable, clock, env, dmiFolder }: CloudQuery): URL | undefined {
  const { address } = CLOUD_SERVICES[cloud];
  if (address) return httpUrl(variable, (env[variable] || address).replace(/\/?$/, "/"));
  // AWS has more settings for this, which its credentials obey too.
  const metadata = new InstanceMetadata(clock, { env, dmiFolder, region: "" });
  return metadata.whyNot ? undefined : metadata.root();
}

async function readerOf({ cloud, clock }: CloudQuery, root: URL, signal: AbortSignal): Promise<Read> {
  const ask = (method: "GET" | "PUT", path: string, headers: Dictionary<string> = {}): Promise<string> =>
    send(clock, { method, url: new URL(path, root), headers }, signal).then(
      ({ status, text }) => (status === 200 ? text.trim() : ""),
      () => "",
    );
  // Services that imitate AWS's often have only its first version, which needs no token.
  const token =
    cloud === "aws" && (await ask("PUT", "api/token", { "x-aws-ec2-metadata-token-ttl-seconds": "60" }));
  const headers = token ? { "x-aws-ec2-metadata-token": token } : CLOUD_SERVICES[cloud].headers;
  return (path) => ask("GET", path, headers);
}
