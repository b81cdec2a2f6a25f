// An allocation's files and logs. `id` is the allocation, and `path` is relative to its folder.
import { bytes, json, type Operation } from "../operation.js";
import { choice, count, flag, required, requiredChoice, text } from "../params.js";
import type { FileInfo, StreamFrame } from "../views/files.js";

const readsFiles = { kind: "node", permission: "allocation:read-fs" } as const;
const ofFile = { id: required(), path: required() };
const from = { origin: choice(["start", "end"], "start"), offset: count(0) };

export const fileOperations = {
  "files.list": {
    ...readsFiles,
    route: "GET /v1/client/fs/ls/:id",
    params: { ...ofFile, path: text("/") },
    returns: json<FileInfo[]>(),
  },
  "files.stat": {
    ...readsFiles,
    route: "GET /v1/client/fs/stat/:id",
    params: ofFile,
    returns: json<FileInfo>(),
  },
  "files.cat": { ...readsFiles, route: "GET /v1/client/fs/cat/:id", params: ofFile, returns: bytes() },
  "files.readAt": {
    ...readsFiles,
    route: "GET /v1/client/fs/readat/:id",
    /** A limit of 0 reads to the end. */
    params: { ...ofFile, offset: count(0), limit: count(0) },
    returns: bytes(),
  },
  "files.stream": {
    ...readsFiles,
    route: "GET /v1/client/fs/stream/:id",
    params: { ...ofFile, ...from, follow: flag(true) },
    returns: json<AsyncIterable<StreamFrame>>(),
  },
  /** A tar archive of `alloc/data` and each task's `local`. With `after_exit`, it waits for the tasks to end. */
  "allocations.snapshot": {
    ...readsFiles,
    route: "GET /v1/client/allocation/:id/snapshot",
    permission: "disk:read-fs",
    params: { id: required(), after_exit: flag() },
    returns: bytes(),
  },
  "files.logs": {
    kind: "node",
    route: "GET /v1/client/fs/logs/:id",
    permission: "allocation:read-logs",
    /** With `plain`, the body is the log's own bytes. */
    params: {
      id: required(),
      task: required(),
      type: requiredChoice(["stdout", "stderr"]),
      ...from,
      follow: flag(),
      plain: flag(),
    },
    returns: json<AsyncIterable<StreamFrame>>(),
  },
} as const satisfies Record<string, Operation>;
