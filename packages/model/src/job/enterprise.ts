// Blocks that only Nomad Enterprise acts on. They are read, so that tools can show a job, and refused at submission.
import { block, bool, freeForm, int, many, one, oneOf, string, stringMap, strings } from "../schema/index.js";

export const ONLY_IN_ENTERPRISE = "Only Nomad Enterprise has it.";

export const Multiregion = block("multiregion", {
  Strategy: one(block("strategy", { MaxParallel: int().optional(), OnFailure: string() })),
  Regions: many(
    block("region", {
      Name: string().label(),
      Count: int().optional(),
      Datacenters: strings(),
      NodePool: string(),
      Meta: stringMap(),
    }),
  ),
});

export const Numa = block("numa", { Affinity: string(), Devices: strings() });

export const Schedule = block("schedule", {
  Cron: one(block("cron", { Start: string(), End: string(), Timezone: string() })),
});

export const TaskScaling = block("scaling", {
  Type: oneOf("vertical_cpu", "vertical_mem").label(),
  Min: int().optional(),
  Max: int().optional(),
  Enabled: bool().optional(),
  Policy: freeForm(),
  CreateIndex: int().serverOwned().spelledAs(0),
  ModifyIndex: int().serverOwned().spelledAs(0),
});
