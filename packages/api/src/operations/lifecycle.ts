// Stopping, restarting and signalling one allocation.
import { bool, string } from "@drover/model";
import { json, type Operation, requestBody } from "../operation.js";
import { flag, required } from "../params.js";
import type { Receipt } from "../views/jobs.js";

const permission = "allocation:alloc-lifecycle";
const actsOnNode = {
  kind: "node",
  acts: true,
  permission,
  params: { id: required() },
  isBodyOptional: true,
  returns: json<Receipt>(),
} as const;

export const lifecycleOperations = {
  "allocations.stop": {
    kind: "write",
    route: "PUT /v1/allocation/:id/stop",
    permission,
    /** With `reschedule`, batch work is run again only if its group allows retries. */
    params: { id: required(), no_shutdown_delay: flag(), reschedule: flag() },
    returns: json<Receipt & { readonly EvalID: string }>(),
  },
  /** It answers once the tasks run again. */
  "allocations.restart": {
    ...actsOnNode,
    route: "PUT /v1/client/allocation/:id/restart",
    /** With no task, those that run. `AllTasks` adds those that have finished. */
    body: requestBody({ TaskName: string(), AllTasks: bool(), NoShutdownDelay: bool() }).check(
      function* (body) {
        if (body.TaskName && body.AllTasks) yield "task name cannot be set when restarting all tasks";
      },
    ),
  },
  "allocations.signal": {
    ...actsOnNode,
    route: "PUT /v1/client/allocation/:id/signal",
    /** With no task, those that run. */
    body: requestBody({ Task: string(), Signal: string().default("SIGKILL") }),
  },
} as const satisfies Record<string, Operation>;
