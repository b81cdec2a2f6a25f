// Nomad's commands that drover does not have, each with the reason or what to use instead.
import type { Dictionary } from "@drover/base";

const ENTERPRISE = "Only Nomad Enterprise has it.";
const ONE_KEY = "Servers share the one key of their encrypt setting.";
const OWN_SECRET = "A node proves itself by its certificate and a secret of its own.";
const OWN_FILES = 'It reads Nomad\'s own files. "operator snapshot inspect" describes a backup.';

export const absentCommands: Dictionary<string> = {
  "alloc pause": ENTERPRISE,
  license: ENTERPRISE,
  quota: ENTERPRISE,
  recommendation: ENTERPRISE,
  sentinel: ENTERPRISE,
  "operator utilization": ENTERPRISE,
  "monitor export": "Agents log to standard output: ask whatever collects it, such as journalctl.",
  "node identity": OWN_SECRET,
  "node intro": OWN_SECRET,
  "operator client-state": OWN_FILES,
  "operator gossip keyring install": ONE_KEY,
  "operator gossip keyring list": ONE_KEY,
  "operator gossip keyring remove": ONE_KEY,
  "operator gossip keyring use": ONE_KEY,
  "operator raft info": OWN_FILES,
  "operator raft logs": OWN_FILES,
  "operator raft state": OWN_FILES,
  "operator snapshot state": OWN_FILES,
  "operator snapshot redact":
    "A backup never holds the root key, so its secrets cannot be read from it alone.",
  setup: "Give Consul or Vault a JWT auth method whose keys are at /.well-known/jwks.json.",
  "volume claim": "It is for sticky host volumes, which drover lacks.",
};
