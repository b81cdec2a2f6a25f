// Namespaces keep apart jobs and variables of the same name, and can limit what their jobs use.
import { quote } from "@drover/base";
import { DEFAULT_NAMESPACE, type Job } from "../job/job.js";
import {
  about,
  block,
  type Infer,
  int,
  one,
  string,
  stringMap,
  strings,
  unsupported,
} from "../schema/index.js";
import type { Indexed } from "./row.js";
import { ONLY_IN_ENTERPRISE } from "../job/enterprise.js";

export const MOST_DESCRIPTION_BYTES = 256;

/** An empty list of those enabled allows all. What is disabled is never allowed. */
const Capabilities = block("capabilities", {
  EnabledTaskDrivers: strings(),
  DisabledTaskDrivers: strings(),
  EnabledNetworkModes: strings(),
  DisabledNetworkModes: strings(),
});

/** One that was read can be sent back whole. */
export const NamespaceSpec = block("namespace", {
  Name: string().required(),
  Description: string(),
  Meta: stringMap(),
  Capabilities: one(Capabilities),
  CreateIndex: int().serverOwned(),
  ModifyIndex: int().serverOwned(),
  Hash: unsupported(false).serverOwned(),

  Quota: unsupported().because(ONLY_IN_ENTERPRISE),
  NodePoolConfiguration: unsupported("node_pool_config").because(ONLY_IN_ENTERPRISE),
  VaultConfiguration: unsupported("vault").because(ONLY_IN_ENTERPRISE),
  ConsulConfiguration: unsupported("consul").because(ONLY_IN_ENTERPRISE),
}).check(function* ({ Name, Description }) {
  if (!/^[a-zA-Z\d-]{1,128}$/.test(Name))
    yield about("Name", "A namespace's name has up to 128 letters, digits and dashes.");
  if (Buffer.byteLength(Description) > MOST_DESCRIPTION_BYTES)
    yield about("Description", `A description can be at most ${MOST_DESCRIPTION_BYTES} bytes.`);
});

export type Namespace = Infer<typeof NamespaceSpec> & Indexed;

export const BUILT_IN_NAMESPACE: Namespace = {
  Name: DEFAULT_NAMESPACE,
  Description: "Default shared namespace",
  Meta: {},
  Capabilities: null,
  CreateIndex: 1,
  ModifyIndex: 1,
};

/** What the job uses that the namespace forbids, in the words that tools look for. */
export function breachesOf({ Name, Capabilities: rules }: Namespace, { TaskGroups }: Job): string[] {
  if (!rules) return [];
  const breach = (
    noun: string,
    used: string[],
    enabled: readonly string[],
    disabled: readonly string[],
  ): string[] => {
    const names = [...new Set(used)]
      .filter((name) => disabled.includes(name) || (enabled.length > 0 && !enabled.includes(name)))
      .map(quote);
    const subject = names.length === 1 ? `${noun} ${names.join()} is` : `${noun}s [${names.join(" ")}] are`;
    return names.length === 0 ? [] : [`used ${subject} not allowed in namespace ${quote(Name)}`];
  };
  const drivers = TaskGroups.flatMap(({ Tasks }) => Tasks.map(({ Driver }) => Driver));
  const modes = TaskGroups.flatMap(({ Networks }) => Networks.map(({ Mode }) => Mode || "host"));
  return [
    ...breach("task driver", drivers, rules.EnabledTaskDrivers, rules.DisabledTaskDrivers),
    ...breach("group network mode", modes, rules.EnabledNetworkModes, rules.DisabledNetworkModes),
  ];
}
