import { block, type Infer, string, strings, unsupported } from "../schema/index.js";

/** A task's `config`. Drivers' keys are the same in HCL and JSON. */
export const RawExecConfig = block("config", {
  command: string().required(),
  args: strings(),
  work_dir: string(),
  oom_score_adj: unsupported(),
  cgroup_v1_override: unsupported(),
  cgroup_v2_override: unsupported(),
});
export type RawExecConfig = Infer<typeof RawExecConfig>;
