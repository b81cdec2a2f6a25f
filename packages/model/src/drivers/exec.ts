import { closest, quote } from "@drover/base";
import {
  about,
  block,
  type Infer,
  obsolete,
  oneOf,
  parser,
  type Problem,
  string,
  strings,
} from "../schema/index.js";
import { hasAbsoluteWorkDir, listsDeniedIds } from "./raw-exec.js";

/** Linux's, each at the index of its number. */
// prettier-ignore
export const LINUX_CAPABILITIES: readonly string[] = [
  "chown", "dac_override", "dac_read_search", "fowner", "fsetid", "kill", "setgid", "setuid", "setpcap",
  "linux_immutable", "net_bind_service", "net_broadcast", "net_admin", "net_raw", "ipc_lock", "ipc_owner",
  "sys_module", "sys_rawio", "sys_chroot", "sys_ptrace", "sys_pacct", "sys_admin", "sys_boot", "sys_nice",
  "sys_resource", "sys_time", "sys_tty_config", "mknod", "lease", "audit_write", "audit_control", "setfcap",
  "mac_override", "mac_admin", "syslog", "wake_alarm", "block_suspend", "audit_read", "perfmon", "bpf",
  "checkpoint_restore",
];

// prettier-ignore
export const ALLOWED_CAPABILITIES = [
  "audit_write", "chown", "dac_override", "fowner", "fsetid", "kill", "mknod", "net_bind_service", "setfcap",
  "setgid", "setpcap", "setuid", "sys_chroot",
];

/** A task's `config`. */
export const ExecConfig = block("config", {
  command: string().required(),
  args: strings(),
  pid_mode: string(),
  ipc_mode: string(),
  cap_add: strings(),
  cap_drop: strings(),
  work_dir: string(),
}).check(hasAbsoluteWorkDir, function* (config) {
  // The client fills in a `${...}`, and checks again.
  const isFinal = (text: string): boolean => !text.includes("${");
  for (const key of ["pid_mode", "ipc_mode"] as const) {
    if (isFinal(config[key]) && !["", "private", "host"].includes(config[key]))
      yield about(key, `${key} must be "private" or "host", not ${quote(config[key].slice(0, 60))}.`);
  }
  for (const key of ["cap_add", "cap_drop"] as const)
    yield* namesCapabilities(key, config[key].filter(isFinal));
});
export type ExecConfig = Infer<typeof ExecConfig>;

/** The `config` of its `plugin` block. */
const ExecSettings = block("config", {
  default_pid_mode: oneOf("private", "host").default("private"),
  default_ipc_mode: oneOf("private", "host").default("private"),
  allow_caps: strings().default(ALLOWED_CAPABILITIES),
  denied_host_uids: string(),
  denied_host_gids: string(),
  no_pivot_root: obsolete().because(
    "A task's root is always pivoted. The driver's health says if that fails.",
  ),
}).check(listsDeniedIds, ({ allow_caps }) => namesCapabilities("allow_caps", allow_caps));
export type ExecSettings = Infer<typeof ExecSettings>;

export const parseExecSettings = parser(ExecSettings);

/** As in "net_raw", from "CAP_NET_RAW". */
export function plainCapability(name: string): string {
  return name.trim().toLowerCase().replace(/^cap_/, "");
}

export function* namesCapabilities(key: string, names: readonly string[]): Iterable<Problem> {
  for (const name of names) {
    const plain = plainCapability(name);
    if (plain === "all" || LINUX_CAPABILITIES.includes(plain)) continue;
    const meant = closest(plain, LINUX_CAPABILITIES);
    yield about(
      key,
      `${quote(name.slice(0, 60))} is not a capability.${meant ? ` Did you mean ${quote(meant)}?` : ""}`,
    );
  }
}
