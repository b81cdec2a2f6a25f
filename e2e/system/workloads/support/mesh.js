// Jobs for Consul's mesh. Its built-in proxy stands where Envoy would, which no registry here has.

export function sidecarTask(script) {
  return {
    Driver: "raw_exec",
    Config: { command: "/bin/sh", args: ["-c", script] },
    Resources: { CPU: 10, MemoryMB: 200 },
  };
}

export const BRIDGE = [{ Mode: "bridge" }];
