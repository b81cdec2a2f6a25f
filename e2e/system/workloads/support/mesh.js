// Jobs for Consul's mesh. Its built-in proxy stands where Envoy would, which no registry here has.
import { installConsul } from "../../consul/agent.js";

/** Agents that start after this find `consul` on their PATH. */
export async function putConsulOnPath() {
  const bin = await installConsul();
  if (!process.env.PATH.includes(bin)) process.env.PATH += `:${bin}`;
}

export function sidecarTask(script) {
  return {
    Driver: "raw_exec",
    Config: { command: "/bin/sh", args: ["-c", script] },
    Resources: { CPU: 10, MemoryMB: 200 },
  };
}

export const BRIDGE = [{ Mode: "bridge" }];
