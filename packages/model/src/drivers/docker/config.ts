// A docker task's `config`. Drivers' keys are the same in HCL and JSON.
import { quote } from "@drover/base";
import {
  about,
  block,
  bool,
  duration,
  type Infer,
  int,
  isZero,
  many,
  obsolete,
  one,
  oneOf,
  type Problem,
  string,
  stringMap,
  strings,
  unsupported,
  type Written,
} from "../../schema/index.js";
import { namesCapabilities } from "../exec.js";
import { readImage, readUlimit, readVolume } from "./notation.js";
import { hasReference, lenientParser } from "./spellings.js";

const Mount = block("mount", {
  /** Null is a volume. */
  type: oneOf("bind", "volume", "tmpfs").optional(),
  target: string().required(),
  source: string(),
  readonly: bool(),
  bind_options: one(
    block("bind_options", {
      propagation: oneOf("private", "rprivate", "shared", "rshared", "slave", "rslave").optional(),
    }),
  ),
  volume_options: one(
    block("volume_options", {
      no_copy: bool(),
      labels: stringMap(),
      driver_config: one(block("driver_config", { name: string(), options: stringMap() })),
    }),
  ),
  tmpfs_options: one(block("tmpfs_options", { size: int({ min: 0 }), mode: int({ min: 0 }) })),
}).check(function* (mount) {
  const { type, source } = mount;
  for (const other of ["bind", "volume", "tmpfs"] as const) {
    if (
      type &&
      other !== type &&
      Object.values(mount[`${other}_options`] ?? {}).some((value) => !isZero(value))
    )
      yield about(`${other}_options`, `A ${type} mount takes no ${other}_options.`);
  }
  if (type === "bind" && source === "") yield "A bind mount needs a source.";
  if (type === "tmpfs" && source !== "") yield about("source", "A tmpfs mount takes no source.");
});
export type DockerMount = Infer<typeof Mount>;

const Device = block("devices", {
  host_path: string().required(),
  container_path: string(),
  cgroup_permissions: string().default("rwm"),
}).check(({ cgroup_permissions }) =>
  misspelt("cgroup_permissions", [cgroup_permissions], 'made of "r", "w" and "m"', (text) =>
    /^[rwm]+$/.test(text),
  ),
);

const Config = block("config", {
  image: string().required(),
  load: string(),
  force_pull: bool(),
  image_pull_timeout: duration({ min: 1 }).optional(),
  auth: one(
    block("auth", { username: string(), password: string(), email: string(), server_address: string() }),
  ),
  auth_soft_fail: bool(),

  entrypoint: strings(),
  command: string(),
  args: strings(),
  work_dir: string(),
  group_add: strings(),
  init: bool(),
  interactive: bool(),
  tty: bool(),
  labels: stringMap(),
  // `driver` is an older name for `type`.
  logging: one(block("logging", { type: string(), driver: string(), config: stringMap() })),
  healthchecks: one(block("healthchecks", { disable: bool() })),

  ports: strings(),
  port_map: stringMap(),
  network_mode: string(),
  network_aliases: strings(),
  hostname: string(),
  ipv4_address: string(),
  ipv6_address: string(),
  advertise_ipv6_address: bool(),
  mac_address: string(),
  dns_servers: strings(),
  dns_search_domains: strings(),
  dns_options: strings(),
  extra_hosts: strings(),

  volumes: strings(),
  volume_driver: string(),
  mount: many(Mount),
  mounts: many(Mount).hcl("mounts"),
  devices: many(Device),
  readonly_rootfs: bool(),
  shm_size: int({ min: 0 }),
  storage_opt: stringMap(),

  cpu_hard_limit: bool(),
  cpu_cfs_period: int({ min: 0, max: 1_000_000 }).default(100_000).zeroMeansUnset(),
  cpuset_cpus: string(),
  memory_hard_limit: int({ min: 0 }),
  oom_score_adj: int({ min: 0, max: 1000 }),
  pids_limit: int({ min: 0 }),
  ulimit: stringMap(),
  sysctl: stringMap(),

  privileged: bool(),
  cap_add: strings(),
  cap_drop: strings(),
  security_opt: strings(),
  runtime: string(),
  pid_mode: string(),
  ipc_mode: string(),
  uts_mode: string(),
  userns_mode: string(),
  cgroupns: oneOf("host", "private").optional(),

  container_exists_attempts: obsolete(),
  isolation: unsupported().because("It is for Windows."),
}).check(function* ({ image, volumes, ulimit, port_map, extra_hosts, cap_add, cap_drop }) {
  for (const [key, names] of Object.entries({ cap_add, cap_drop }))
    yield* namesCapabilities(
      key,
      names.filter((name) => !hasReference(name)),
    );
  if (image !== "") yield* misspelt("image", [image], 'a name such as "redis:7", in lower case', readImage);
  yield* misspelt("volumes", volumes, '"source:target" or "source:target:options"', readVolume);
  yield* misspelt("ulimit", Object.values(ulimit), 'a number or "soft:hard"', readUlimit);
  yield* misspelt("port_map", Object.values(port_map), "a port's number", isPort);
  yield* misspelt("extra_hosts", extra_hosts, '"name:address"', (text) => /^[^:=]+[:=]./.test(text));
});
export type DockerConfig = Infer<typeof Config>;
export type WrittenDockerConfig = Written<typeof Config>;

/** As a job has it, with `${...}` left for the node. */
export const parseDockerConfig = lenientParser(Config, { awaitsNode: true });
/** Once the node has filled those in. */
export const parseFilledDockerConfig = lenientParser(Config);

function isPort(text: string): boolean {
  return /^[1-9]\d*$/.test(text) && Number(text) <= 65535;
}

function misspelt(
  key: string,
  texts: readonly string[],
  form: string,
  read: (text: string) => unknown,
): Problem[] {
  return texts
    .filter((text) => !hasReference(text) && !read(text))
    .map((text) => about(key, `${key} must be ${form}, not ${quote(text.slice(0, 100))}.`));
}
