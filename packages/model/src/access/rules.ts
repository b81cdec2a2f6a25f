// What a policy says, once its text has been read. The API shows it as `RulesJSON`.

/** Those that `submit-job` stands for. */
export const SUBMISSION_CAPABILITIES = [
  "register-job",
  "plan-job",
  "revert-job",
  "deregister-job",
  "purge-job",
  "evaluate-job",
  "tag-job-version",
  "stable-job",
  "force-periodic-job",
  "fail-deployment",
  "pause-deployment",
  "promote-deployment",
  "unblock-deployment",
  "cancel-deployment",
  "set-alloc-health-deployment",
  "gc-allocation",
  "pause-allocation",
  "delete-service-registration",
] as const;

/** By the kind of rule that grants them. Any rule can also say "deny", which beats all else. */
export const CAPABILITIES = {
  namespace: [
    "list-jobs",
    "parse-job",
    "read-job",
    "submit-job",
    ...SUBMISSION_CAPABILITIES,
    "dispatch-job",
    "read-logs",
    "read-fs",
    "alloc-exec",
    "alloc-node-exec",
    "alloc-lifecycle",
    "list-scaling-policies",
    "read-scaling-policy",
    "read-job-scaling",
    "scale-job",
    "submit-recommendation",
    "sentinel-override",
    "csi-register-plugin",
    "csi-list-volume",
    "csi-read-volume",
    "csi-write-volume",
    "csi-mount-volume",
    "host-volume-create",
    "host-volume-register",
    "host-volume-read",
    "host-volume-write",
    "host-volume-delete",
  ],
  variable: ["list", "read", "write", "destroy"],
  nodePool: ["read", "write", "delete"],
  hostVolume: ["mount-readonly", "mount-readwrite"],
  operator: ["snapshot-save", "license-read", "keyring-read", "keyring-rotate", "keyring-delete"],
  sentinel: ["sentinel-read", "sentinel-submit", "sentinel-delete"],
} as const;

export type Capability<Kind extends keyof typeof CAPABILITIES> = (typeof CAPABILITIES)[Kind][number];

type Granted<Kind extends keyof typeof CAPABILITIES> = readonly (Capability<Kind> | "deny")[] | null;

/** `Name` may hold `*`. `Capabilities` include those that `Policy` is short for. */
export interface NamedRule<Kind extends keyof typeof CAPABILITIES> {
  readonly Name: string;
  readonly Policy: string;
  readonly Capabilities: Granted<Kind>;
}

export interface PathRule {
  readonly PathSpec: string;
  readonly Capabilities: Granted<"variable">;
}

export interface NamespaceRule extends NamedRule<"namespace"> {
  readonly Variables: { readonly Paths: readonly PathRule[] | null } | null;
}

export interface ClusterRule {
  readonly Policy: "" | "deny" | "list" | "read" | "write";
}

export interface Rules {
  readonly Namespaces: readonly NamespaceRule[] | null;
  readonly NodePools: readonly NamedRule<"nodePool">[] | null;
  readonly HostVolumes: readonly NamedRule<"hostVolume">[] | null;
  readonly Agent: ClusterRule | null;
  readonly Node: ClusterRule | null;
  readonly Operator: (ClusterRule & { readonly Capabilities: Granted<"operator"> }) | null;
  readonly Plugin: ClusterRule | null;
  readonly Quota: ClusterRule | null;
  /** It grants nothing, as there is no Sentinel. */
  readonly Sentinel?: (ClusterRule & { readonly Capabilities: Granted<"sentinel"> }) | null;
}
