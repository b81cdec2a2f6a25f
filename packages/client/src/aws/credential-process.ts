import { execFile } from "node:child_process";
import { abortable, type Dictionary } from "@drover/base";
import { type Credentials, credentialsFrom } from "./credentials.js";
import { jsonObject } from "./http.js";

/** Neither the command nor what it prints goes into an error: either may hold secrets. */
export async function processCredentials(
  source: string,
  command: string,
  env: Dictionary<string>,
  signal: AbortSignal,
): Promise<Credentials> {
  const { failure, output } = await abortable<{ failure: string | undefined; output: string }>(
    signal,
    (resolve) => {
      const child = execFile("/bin/sh", ["-c", command], { env }, (error, stdout) =>
        resolve({ failure: error ? String(error.code ?? error.signal) : undefined, output: stdout }),
      );
      child.stdin?.end();
      return () => {
        child.kill("SIGKILL");
        // The shell's own children may hold these open.
        child.stdout?.destroy();
        child.stderr?.destroy();
      };
    },
  );
  if (failure) throw new Error(`${source} failed with ${failure}`);
  const fields = jsonObject(output);
  if (fields?.Version !== 1) throw new Error(`${source} did not print JSON with "Version": 1`);
  return credentialsFrom(source, fields);
}
