// What `policy = "..."` is short for, in the order in which Nomad shows it.
import { type Dictionary, lookUp } from "@drover/base";
import type { Infer } from "../schema/index.js";
import type { RulesSpec } from "./rules-spec.js";
import type { CAPABILITIES, Capability, ClusterRule, NamespaceRule, PathRule, Rules } from "./rules.js";

type Kind = keyof typeof CAPABILITIES;
type Spec = Infer<typeof RulesSpec>;

const READS_NAMESPACE = [
  "list-jobs",
  "parse-job",
  "read-job",
  "csi-list-volume",
  "csi-read-volume",
  "read-job-scaling",
  "list-scaling-policies",
  "read-scaling-policy",
  "host-volume-read",
] as const;

const SHORTHANDS: { readonly [K in Kind]?: Dictionary<readonly Capability<K>[]> } = {
  namespace: {
    read: READS_NAMESPACE,
    write: [
      ...READS_NAMESPACE,
      "scale-job",
      "submit-job",
      "dispatch-job",
      "read-logs",
      "read-fs",
      "alloc-exec",
      "alloc-lifecycle",
      "csi-mount-volume",
      "csi-write-volume",
      "submit-recommendation",
      "host-volume-create",
    ],
    scale: [
      "list-scaling-policies",
      "read-scaling-policy",
      "read-job-scaling",
      "scale-job",
      "read-job",
      "submit-recommendation",
    ],
  },
  nodePool: { read: ["read"], write: ["delete", "read", "write"] },
  hostVolume: { read: ["mount-readonly"], write: ["mount-readonly", "mount-readwrite"] },
  operator: {
    read: ["license-read", "keyring-read"],
    write: ["snapshot-save", "license-read", "keyring-rotate", "keyring-read", "keyring-delete"],
  },
  sentinel: { read: ["sentinel-read"], write: ["sentinel-read", "sentinel-submit", "sentinel-delete"] },
};

const BRINGS_ALONG: Dictionary<readonly Capability<"namespace">[]> = {
  "host-volume-write": [
    "host-volume-register",
    "host-volume-create",
    "host-volume-delete",
    "host-volume-read",
  ],
  "host-volume-register": ["host-volume-create", "host-volume-read"],
  "host-volume-create": ["host-volume-read"],
};

export function expandRules(spec: Spec): Rules {
  const plain = (rule: Spec["Plugin"]): ClusterRule | null => rule && { Policy: rule.Policy ?? "" };
  return {
    Namespaces: orNull(spec.Namespaces.map(namespaceRule)),
    NodePools: orNull(spec.NodePools.map((rule) => ({ Name: rule.Name, ...expand("nodePool", rule) }))),
    HostVolumes: orNull(spec.HostVolumes.map((rule) => ({ Name: rule.Name, ...expand("hostVolume", rule) }))),
    Agent: plain(spec.Agent),
    Node: plain(spec.Node),
    Operator: spec.Operator && expand("operator", spec.Operator),
    Plugin: plain(spec.Plugin),
    Quota: plain(spec.Quota),
    Sentinel: spec.Sentinel && expand("sentinel", spec.Sentinel),
  };
}

/** As Go prints a list with nothing in it. */
export function orNull<T>(items: readonly T[]): readonly T[] | null {
  return items.length > 0 ? items : null;
}

function expand<K extends Kind, P extends string>(
  kind: K,
  { Policy, Capabilities }: { readonly Policy: P | null; readonly Capabilities: readonly string[] },
): { Policy: P | ""; Capabilities: readonly (Capability<K> | "deny")[] | null } {
  const meant =
    Policy === "deny" ? ["deny"] : (lookUp<readonly string[]>(SHORTHANDS[kind], Policy ?? "") ?? []);
  return { Policy: Policy ?? "", Capabilities: orNull([...Capabilities, ...meant] as Capability<K>[]) };
}

function namespaceRule({ Name, Variables, ...rule }: Spec["Namespaces"][number]): NamespaceRule {
  const { Policy, Capabilities: held } = expand("namespace", rule);
  return {
    Name,
    Policy,
    Capabilities: held && [...held, ...held.flatMap((one) => lookUp(BRINGS_ALONG, one) ?? [])],
    Variables: Variables && { Paths: Variables.Paths.map(pathRule) },
  };
}

function pathRule(rule: { readonly PathSpec: string; readonly Capabilities: readonly string[] }): PathRule {
  const held = new Set(rule.Capabilities as readonly (Capability<"variable"> | "deny")[]);
  if (held.has("read")) held.add("list");
  return { PathSpec: rule.PathSpec, Capabilities: held.has("deny") ? ["deny"] : orNull([...held]) };
}
