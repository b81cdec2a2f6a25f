import { DroverError } from "@drover/base";
import { type ExecConfig, LINUX_CAPABILITIES, plainCapability } from "@drover/model";
import { readIfPresent } from "../../host/system-files.js";

/** What a task is to have: what it adds, less what it drops by name. It starts with none, so dropping all is moot. */
export function capabilitiesOf({ cap_add, cap_drop }: ExecConfig, allowCaps: readonly string[]): string[] {
  const [added, dropped, allowList] = [
    cap_add.map(plainCapability),
    cap_drop.map(plainCapability),
    allowCaps.map(plainCapability),
  ];
  const allowed = allowList.includes("all") ? LINUX_CAPABILITIES : allowList;
  const named = added.filter((name) => name !== "all");
  const held = heldCapabilities();
  refuseAny(named, allowed, "driver does not allow the following capabilities");
  refuseAny(named, held, "the agent itself lacks the following capabilities");
  const wanted = added.includes("all") ? allowed : named;
  return held.filter((name) => wanted.includes(name) && !dropped.includes(name));
}

function refuseAny(names: readonly string[], among: readonly string[], reason: string): void {
  const refused = names.filter((name) => !among.includes(name));
  if (refused.length > 0) throw new DroverError("invalid", `${reason}: ${refused.join(", ")}`);
}

/** Root's children have all that are in its bounding set. */
function heldCapabilities(): string[] {
  const mask = BigInt(`0x${/^CapBnd:\s*(\w+)/m.exec(readIfPresent("/proc/self/status") ?? "")?.[1] ?? 0}`);
  return LINUX_CAPABILITIES.filter((_, bit) => (mask >> BigInt(bit)) & 1n);
}
