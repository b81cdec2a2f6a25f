import { block, bool, obsolete, one, strings, Wait, waitsInOrder } from "@drover/model";
import { internals, period } from "./kinds.js";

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
  NomadRetry: obsolete().because("A read is tried again for as long as its task lives."),
  ...internals("consul_retry", "vault_retry", "use_client_consul_token"),
});
