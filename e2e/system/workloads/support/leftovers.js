// All that an allocation could leave behind on the machine.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";

export const shell = (script) => execFileSync("sh", ["-c", script], { encoding: "utf8" });
const linesOf = (text) => text.split("\n").filter((line) => line !== "");
const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []);

export function networkTraces() {
  return {
    namespaces: namesIn("/run/netns"),
    interfaces: linesOf(shell("ip -brief link")).filter((line) => line.startsWith("veth")),
    // A firewall with none of them is what the first allocation leaves.
    rules: linesOf(shell("iptables-save; ip6tables-save")).filter((line) =>
      /CNI-(DN-)?[\da-f]{20}|\/(32|128) -[jm] (ACCEPT|conntrack)/.test(line),
    ),
    leases: namesIn("/run/cni/nomad").filter((name) => /^[\da-f]+[.:]/.test(name)),
  };
}

export const NO_TRACES = { namespaces: [], interfaces: [], rules: [], leases: [] };

export function firewall() {
  return linesOf(shell("iptables-save; ip6tables-save"))
    .filter((line) => !line.startsWith("#"))
    .map((line) => line.replace(/ \[\d+:\d+\]$/, ""));
}

export function mounts() {
  return linesOf(readFileSync("/proc/self/mounts", "utf8")).map((line) => line.split(" ")[1]);
}
