// Fills in the settings that name an address or an interface by a template. That waits until the files are merged,
// so that one which a later file overrides need not suit this machine.
import { explain, hasCode, isDictionary, mapValues, type NetworkDevice, once, quote } from "@drover/base";
import type { Problem } from "@drover/model";
import { fillAddressTemplate } from "@drover/template/sockaddr";
import type { AgentConfig } from "./schema/agent.js";
import { flawInPeerAddress } from "./schema/consul.js";
import { flawIn, flawInDestination, flawInHost, isTemplate } from "./schema/network.js";

type Judge = (filled: string) => string | undefined;

const anyName: Judge = () => undefined;

/** `*` is each item of a list, or each setting of a block. */
const SETTINGS: readonly (readonly [path: string, judge: Judge])[] = [
  ["BindAddr", flawInHost],
  ["Addresses.*", flawInHost],
  ["AdvertiseAddrs.*", flawInDestination],
  ["DNS.Addresses.*", flawInHost],
  ["Consul.Addr", flawInPeerAddress],
  ["Consul.GRPCAddr", flawInPeerAddress],
  ["Vault.Addr", flawInPeerAddress],
  ["Client.NetworkInterface", anyName],
  ["Client.HostNetworks.*.Interface", anyName],
  ["Client.Servers.*", flawIn],
  ...["Server", "Server.ServerJoin", "Client.ServerJoin"].flatMap((block) =>
    ["RetryJoin", "StartJoin"].map((list) => [`${block}.${list}.*`, flawIn] as const),
  ),
];

export function withTemplatesFilled(
  config: AgentConfig,
  readDevices: () => readonly NetworkDevice[],
): { config: AgentConfig; problems: Problem[] } {
  const devices = once(readDevices);
  const problems: Problem[] = [];
  function fill(template: string, path: Problem["path"], judge: Judge): string {
    const { filled, flaw } = outcomeOf(template, devices());
    const message = flaw ?? judge(filled);
    if (message) problems.push({ path, message });
    return filled;
  }
  function walk(
    value: unknown,
    [step, ...rest]: readonly string[],
    path: Problem["path"],
    judge: Judge,
  ): unknown {
    if (step === undefined)
      return typeof value === "string" && isTemplate(value) ? fill(value, path, judge) : value;
    if (Array.isArray(value)) return value.map((item, i) => walk(item, rest, [...path, i], judge));
    if (!isDictionary(value)) return value;
    return mapValues(value, (inner, key) =>
      step === "*" || step === key ? walk(inner, rest, [...path, key], judge) : inner,
    );
  }
  const filled = SETTINGS.reduce<unknown>(
    (value, [path, judge]) => walk(value, path.split("."), [], judge),
    config,
  );
  return { config: filled as AgentConfig, problems };
}

function outcomeOf(template: string, devices: readonly NetworkDevice[]): { filled: string; flaw?: string } {
  try {
    const filled = fillAddressTemplate(template, devices).trim();
    // What is left of `{{ GetPublicIP }}:4647` when there is none.
    const isEmpty = /^(\[\])?(:\d+)?$/.test(filled);
    if (!isEmpty && !/\s/.test(filled)) return { filled };
    const known = devices.flatMap(({ name, addresses }) => addresses.map((one) => `${name} ${one}`));
    const gave = isEmpty ? "nothing" : quote(filled);
    return {
      filled,
      flaw: `The template must give exactly one, and gave ${gave}. This machine has ${known.slice(0, 12).join(", ")}.`,
    };
  } catch (error) {
    if (!hasCode(error, "invalid")) throw error;
    return { filled: "", flaw: `In the template, at ${explain(error).replace(/\.?\n/, ". ")}` };
  }
}
