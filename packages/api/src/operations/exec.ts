// Running a command in a task. exec-frames.ts has what is said over the websocket.
import type { ExecOutput } from "../exec-frames.js";
import { json, type Operation } from "../operation.js";
import { commandLine, flag, required, text } from "../params.js";

const runsCommand = {
  kind: "node",
  permission: "task:alloc-exec",
  acts: true,
  isInteractive: true,
  returns: json<AsyncIterable<ExecOutput>>(),
} as const;

/** With `ws_handshake`, the first frame holds the token: a browser cannot send it in a header. */
const inTask = { task: required(), tty: flag(), ws_handshake: flag() };

export const execOperations = {
  "allocations.exec": {
    ...runsCommand,
    route: "GET /v1/client/allocation/:id/exec",
    params: { id: required(), ...inTask, command: commandLine() },
  },
  "jobs.runAction": {
    ...runsCommand,
    route: "GET /v1/job/*id/action",
    params: { id: required(), allocID: required(), group: text(), ...inTask, action: required() },
  },
} as const satisfies Record<string, Operation>;
