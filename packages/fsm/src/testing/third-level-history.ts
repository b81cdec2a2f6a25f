// The sample history's chapter on jobs that wait, and on rebalancing.
import { minutes } from "@drover/base";
import { sampleJob } from "@drover/model/testing";
import type { LoneState } from "./lone-state.js";
import { batchOn, planFor } from "./plans.js";

const ref = (JobID: string): { Namespace: string; JobID: string } => ({ Namespace: "default", JobID });

export function thirdLevel(state: LoneState): void {
  state.raise(3);
  for (const [id, Timeout] of [["patient", "1h"] as const, ["impatient", "1m"] as const])
    state.register(sampleJob(id, { job: { DependsOn: [{ Job: "absent", Status: "healthy", Timeout }] } }));
  state.pass(minutes(2));
  state.run("wait.review", { Jobs: [ref("patient"), ref("impatient")] });

  state.register(sampleJob("line", { job: { Type: "batch", ParameterizedJob: { MaxConcurrent: 1 } } }));
  const inputs = { Payload: "", Meta: {}, IdempotencyToken: "", IdPrefix: "", Priority: 0 };
  const [first, ...rest] = [1, 2, 3].map(() =>
    ref(state.run("job.dispatch", { ...ref("line"), ...inputs }).JobID),
  );
  if (first) state.run("job.stop", { ...first, Purge: false, EvalPriority: 0 });
  state.run("wait.admit", { Jobs: rest });

  const { EvalID } = state.register(sampleJob("lopsided"));
  state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn("n4", ["lopsided"])] }));
  state.run("rebalance.start", null);
  state.run("rebalance.cancel", null);
  const run = state.run("rebalance.start", null);
  state.run("rebalance.move", { ...run, Moves: [{ AllocID: "lopsided", NodeID: "n4" }] });
  const Spared = [{ ...ref("joint"), TaskGroup: "app", Reason: "it has a volume" }];
  state.run("rebalance.complete", { ...run, Spared });
}
