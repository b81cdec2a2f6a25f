// Which cloud the machine's firmware names. Reading that contacts nothing.
import { join } from "node:path";
import type { Dictionary } from "@drover/base";
import { readIfReadable } from "../host/system-files.js";

export type Cloud = keyof typeof SIGNS;

const SIGNS = {
  // Nitro instances name the vendor, and Xen ones have "amazon" in their BIOS's version.
  aws: { sys_vendor: /amazon/i, bios_version: /amazon/i },
  // Its vendor, Microsoft, is also that of any machine on Hyper-V.
  azure: { chassis_asset_tag: /^7783-7084-3265-9085-8269-3286-77/ },
  digitalocean: { sys_vendor: /^DigitalOcean/ },
  gce: { product_name: /^Google Compute Engine/ },
};

/** `HOST_SYS` is where an agent in a container has the host's /sys. */
export function dmiNames(
  cloud: Cloud,
  env: Dictionary<string>,
  folder = join(env.HOST_SYS || "/sys", "class/dmi/id"),
): boolean {
  return Object.entries(SIGNS[cloud]).some(([file, sign]) =>
    sign.test(readIfReadable(join(folder, file)) ?? ""),
  );
}
