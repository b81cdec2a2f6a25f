import { quote } from "@drover/base";
import { about, block, bool, type Infer, obsolete, strings } from "@drover/model";
import { internals, lacking, period } from "./kinds.js";

export const Telemetry = block("telemetry", {
  PrometheusMetrics: bool(),
  /** The machine's own memory, CPU and disks. */
  PublishNodeMetrics: bool().default(true),
  /** Each task's memory and CPU. */
  PublishAllocationMetrics: bool().default(true),
  DisableHostname: bool(),
  UseNodeName: bool(),
  /** "+nomad.raft" publishes the names that start so, and "-nomad.raft" holds them back. */
  PrefixFilter: strings(),
  /** Whether to publish a name that no prefix matches. */
  FilterDefault: bool().default(true),
  CollectionInterval: period().default("1s"),
  InMemoryCollectionInterval: period().default("10s"),
  in_memory_retention_period: obsolete().because("Only the last interval is kept."),

  ...internals(
    "allowed_metadata_keys_in_metrics",
    "disable_allocation_hook_metrics",
    "disable_dispatched_job_summary_metrics",
    "disable_quota_utilization_metrics",
    "disable_rpc_rate_metrics_labels",
    "include_alloc_metadata_in_metrics",
  ),
  ...lacking(
    "Metrics are not sent anywhere: scrape /v1/metrics.",
    "circonus_api_app",
    "circonus_api_token",
    "circonus_api_url",
    "circonus_broker_id",
    "circonus_broker_select_tag",
    "circonus_check_display_name",
    "circonus_check_force_metric_activation",
    "circonus_check_id",
    "circonus_check_instance_id",
    "circonus_check_search_tag",
    "circonus_check_tags",
    "circonus_submission_interval",
    "circonus_submission_url",
    "datadog_address",
    "datadog_tags",
    "statsd_address",
    "statsite_address",
  ),
}).check(function* ({ PrefixFilter }) {
  for (const rule of PrefixFilter.filter((one) => /^[^+-]/.test(one)))
    yield about("PrefixFilter", `The rule ${quote(rule)} must begin with "+" to allow or "-" to block.`);
});
export type Telemetry = Infer<typeof Telemetry>;
