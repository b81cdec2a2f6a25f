// Runs the built executable as a user would.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../../bin/drover.cjs", import.meta.url));
/** A client looks for Consul, and must not find one that this machine happens to run. */
const NO_CONSUL = { CONSUL_HTTP_ADDR: "unix:///dev/null" };

/** `stdout` and `stderr` grow as it runs. `exited` gives `{code, signal, stdout, stderr}`. */
export function launchProgram(command, args, { env = {}, input, ...options } = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(CONSUL|DROVER|NOMAD|VAULT)_/.test(name),
  );
  const child = spawn(command, args, {
    ...options,
    env: { ...Object.fromEntries(inherited), ...NO_CONSUL, ...env },
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  child.stdin?.end(input);
  const run = { child, stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (run[name] += text));
  run.exited = once(child, "close").then(([code, signal]) => ({
    code,
    signal,
    stdout: run.stdout,
    stderr: run.stderr,
  }));
  return run;
}

/** `launcher` is a command to run it under. */
export function launch(args, { launcher = [], ...options } = {}) {
  const [command, ...rest] = [...launcher, process.execPath, BIN, ...args];
  return launchProgram(command, rest, options);
}

export function drover(args, options) {
  return launch(args, options).exited;
}
