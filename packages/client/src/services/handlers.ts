// The API's view of an allocation's checks.
import type { CheckResult, NodeHandlers } from "@drover/api";
import { toMillis } from "@drover/base";
import type { AllocationRunner } from "../allocations/allocation-runner.js";

const STATUSES = { passing: "success", warning: "warning", pending: "pending", critical: "failure" } as const;

export function checkHandlers(
  allocation: (id: string) => AllocationRunner,
): NodeHandlers<"allocations.checks"> {
  return {
    async *"allocations.checks"({ id }) {
      const { assignment, services } = allocation(id);
      const results = (services?.checks ?? []).map(
        ({ check, registration: { instance }, status }): CheckResult => ({
          ID: check.id,
          Check: check.name,
          Service: instance.ServiceName,
          Group: assignment.Name,
          ...(instance.Task && { Task: instance.Task }),
          Mode: check.written.OnUpdate === "ignore" ? "readiness" : "healthiness",
          Status: STATUSES[status.health],
          ...(status.statusCode && { StatusCode: status.statusCode }),
          Output: status.output,
          Timestamp: Math.floor(toMillis(status.at) / 1000),
        }),
      );
      yield Buffer.from(JSON.stringify(Object.fromEntries(results.map((result) => [result.ID, result]))));
    },
  };
}
