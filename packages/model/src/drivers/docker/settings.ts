// The `config` of an agent's `plugin "docker"` block, with Nomad's defaults.
import {
  about,
  block,
  bool,
  duration,
  type Infer,
  int,
  obsolete,
  one,
  oneOf,
  string,
  stringMap,
  strings,
  unsupported,
} from "../../schema/index.js";
import { ALLOWED_CAPABILITIES, namesCapabilities } from "../exec.js";
import { lenientParser } from "./spellings.js";

const NO_PAUSE_IMAGE = "Tasks join their group's network without a pulled image.";
const SECOND = 1e9;

const Collection = block("gc", {
  image: bool().default(true),
  image_delay: duration().default("3m"),
  container: bool().default(true),
  dangling_containers: one(
    block("dangling_containers", {
      enabled: bool().default(true),
      dry_run: bool(),
      period: duration({ min: SECOND }).default("5m"),
      creation_grace: duration().default("5m"),
    }),
  ).default({}),
});

const Settings = block("config", {
  endpoint: string(),
  tls: one(block("tls", { cert: string(), key: string(), ca: string() })).default({}),
  auth: one(block("auth", { config: string(), helper: string() })).default({}),
  image_pull_timeout: duration({ min: 1 }).default("5m"),
  pull_activity_timeout: duration({ min: SECOND }).default("2m"),
  gc: one(Collection).default({}),

  volumes: one(block("volumes", { enabled: bool(), selinuxlabel: oneOf("z", "Z").optional() })).default({}),
  allow_privileged: bool(),
  allow_caps: strings().default(ALLOWED_CAPABILITIES),
  allow_runtimes: strings().default(["runc", "nvidia"]),
  pids_limit: int({ min: 0 }),

  extra_labels: strings(),
  logging: one(block("logging", { type: string(), config: stringMap() })).default({}),
  disable_log_collection: bool(),

  infra_image: obsolete().because(NO_PAUSE_IMAGE),
  infra_image_pull_timeout: obsolete().because(NO_PAUSE_IMAGE),
  container_exists_attempts: obsolete(),
  nvidia_runtime: unsupported().because("Name the runtime in the task's config."),
  windows_allow_insecure_container_admin: unsupported().because("It is for Windows."),
}).check(function* ({ endpoint, tls: { cert, key, ca }, allow_caps }) {
  yield* namesCapabilities("allow_caps", allow_caps);
  // The text is not shown, and a URL with a password is not taken, since the agent's API gives out its configuration.
  if (endpoint !== "" && !/^(unix:\/\/\/.+|(tcp|https?):\/\/[^@/\s]+\/?)$/.test(endpoint))
    yield about("endpoint", 'endpoint must be like "unix:///var/run/docker.sock" or "tcp://host:2376".');
  if ((cert === "") !== (key === "")) yield about("tls", "tls needs both cert and key, or neither.");
  if (cert + ca !== "" && !/^(tcp|https):/.test(endpoint))
    yield about("tls", 'tls needs an endpoint that starts with "tcp://" or "https://".');
});
export type DockerSettings = Infer<typeof Settings>;

export const parseDockerSettings = lenientParser(Settings);
