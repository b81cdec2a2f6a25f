// The scheduler's configuration as it stands, and what it means for a job that is submitted.
import type { Principal } from "@drover/acl";
import { DroverError, quote } from "@drover/base";
import { ONLY_ROW } from "@drover/fsm";
import type { Job, SchedulerConfig } from "@drover/model";
import type { ServerContext } from "../context.js";

type Holder = Pick<ServerContext, "state" | "options">;

export function schedulerConfigOf({ state, options }: Holder): SchedulerConfig {
  return state.tables.schedulerConfig.get(ONLY_ROW) ?? options.scheduler;
}

/** A management token gets through, but not everybody while ACLs are off. */
export function requireOpenForWork(server: Holder & { readonly principal: Principal }): void {
  const { Kind, IsManagement } = server.principal;
  if (schedulerConfigOf(server).RejectJobRegistration && !(Kind === "token" && IsManagement))
    throw new DroverError(
      "forbidden",
      "Job registration, dispatch, and scale are disabled by the scheduler configuration.",
      {
        hint: "An operator allows them again with: drover operator scheduler set-config -reject-job-registration=false",
      },
    );
}

/** A warning for each `memory_max` that will have no effect. */
export function ignoredMemoryLimits(server: Holder, { TaskGroups }: Job): string[] {
  if (schedulerConfigOf(server).MemoryOversubscriptionEnabled) return [];
  return TaskGroups.flatMap((group) =>
    group.Tasks.filter(({ Resources }) => Resources.MemoryMaxMB !== 0).map(
      ({ Name }) =>
        `Memory oversubscription is not enabled; Task ${quote(`${group.Name}.${Name}`)} memory_max value will be ignored. ` +
        "Allow it with: drover operator scheduler set-config -memory-oversubscription=true",
    ),
  );
}
