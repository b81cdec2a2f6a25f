import { block, bool, obsolete, one, strings, Wait, waitsInOrder } from "@drover/model";
import { period } from "./kinds.js";

const NEVER_GIVES_UP = "A read is tried again for as long as its task lives.";

const WaitBounds = block("wait_bounds", Wait.fields).check(waitsInOrder);

export const TemplateSettings = block("template", {
  /** Null is the usual two. An empty list allows everything. */
  FunctionDenylist: strings().optional(),
  /** Its old name. */
  FunctionBlacklist: strings().optional(),
  /** Lets `source` and `file` read anywhere on the node. */
  DisableSandbox: bool().hcl("disable_file_sandbox"),
  /** For templates that have none of their own. */
  Wait: one(Wait),
  WaitBounds: one(WaitBounds),
  BlockQueryWaitTime: period().default("5m").hcl("block_query_wait"),
  MaxStale: obsolete().because("Templates never read stale data."),
  NomadRetry: obsolete().because(NEVER_GIVES_UP),
  ConsulRetry: obsolete().because(NEVER_GIVES_UP),
  VaultRetry: obsolete().because(NEVER_GIVES_UP),
  /** For secrets that have no lease, such as those of the key-value store. */
  VaultPollInterval: period().default("5m"),
  /** For tasks that have no Consul token of their own. Off, they read as nobody. */
  UseClientConsulToken: bool().default(true),
});
