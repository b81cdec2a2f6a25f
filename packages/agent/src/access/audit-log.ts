import { join } from "node:path";
import type { AuditLog } from "@drover/api";
import type { World } from "@drover/base";
import { type AgentConfig, auditSinkOf } from "../config/index.js";
import { AuditFile } from "./audit-file.js";

/** Undefined if it is off. By default it is on wherever ACLs are. */
export function openAuditLog(
  world: World,
  config: AgentConfig,
): { write: AuditLog; close(): void } | undefined {
  const { Audit, ACL, DataDir } = config;
  if (!(Audit.Enabled ?? (ACL.Enabled || Audit.Sinks.length > 0))) return undefined;
  const sink = auditSinkOf(Audit);
  const Path = sink.Path || (DataDir && join(DataDir, "audit", "audit.log"));
  const log = world.log.child({ module: "audit" });
  if (Path === "") return { write: (record) => log.info({ ...record }, "request"), close: () => {} };
  const file = new AuditFile({ ...world, log }, { ...sink, Path });
  return { write: (record) => file.write(record), close: () => file.close() };
}
