/** Evaluation is synchronous, and loading a library takes longer than reading a job, so each waits for its first use. */
export function loadLibrary(name: string): unknown {
  return process.getBuiltinModule("node:module").createRequire(import.meta.url)(name);
}
