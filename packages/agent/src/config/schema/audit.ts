import { quote } from "@drover/base";
import { about, block, bool, complete, type Infer, int, many, oneOf, string } from "@drover/model";
import { absolutePath, lacking, period } from "./kinds.js";

const Sink = block("sink", {
  Name: string().label(),
  Type: oneOf("file").default("file"),
  Format: oneOf("json").default("json"),
  DeliveryGuarantee: oneOf("best-effort", "enforced").default("best-effort"),
  /** By default, `audit/audit.log` in the data folder. */
  Path: string(),
  Mode: string().default("0600"),
  /** 0 is no limit, for this and for the number of files. */
  RotateBytes: int({ min: 0 }).default(64 << 20),
  RotateDuration: period().optional(),
  RotateMaxFiles: int({ min: 0 }).default(10),
}).check(function* ({ Path, Mode, DeliveryGuarantee }) {
  yield* absolutePath("Path", Path);
  if (!/^0?[0-7]{3}$/.test(Mode)) yield about("Mode", `${quote(Mode)} is not a file mode, such as "0600".`);
  if (DeliveryGuarantee === "enforced")
    yield about(
      "DeliveryGuarantee",
      'Only "best-effort" is supported: a request is recorded with its outcome, when it is too late to refuse it.',
    );
});
export type AuditSink = Infer<typeof Sink>;

export const Audit = block("audit", {
  Enabled: bool().optional(),
  Sinks: many(Sink),
  ...lacking("Every write and every refusal is recorded, and nothing else.", "filter"),
}).check(function* ({ Sinks }) {
  if (Sinks.length > 1) yield about("Sinks", "There can be only one sink.");
});

export function auditSinkOf({ Sinks }: Infer<typeof Audit>): AuditSink {
  return Sinks[0] ?? complete(Sink, { Name: "audit" });
}
