import { readFile, statfs } from "node:fs/promises";
import { hostname, machine, networkInterfaces, release, type } from "node:os";
import type { HostReport } from "@drover/api";
import { mapValues } from "@drover/base";
import type { AgentConfig } from "../config/index.js";

/** Any other variable may be a secret. */
const HARMLESS = /^(PATH|HOME|USER|SHELL|LANG|LC_\w+|TZ|TMPDIR|UV_THREADPOOL_SIZE)$/;

export async function hostReport({ NodeName, DataDir }: AgentConfig): Promise<HostReport> {
  const read = (path: string): Promise<string> => readFile(path, "utf8").catch(() => "");
  const disks = [...new Set(["/", DataDir || "/"])].map(async (path) => {
    const { bsize, blocks, bfree } = await statfs(path);
    const mebibytes = (count: number): number => Math.round((count * bsize) / 2 ** 20);
    return [path, { DiskMB: mebibytes(blocks), UsedMB: mebibytes(blocks - bfree) }] as const;
  });
  const HostData = {
    OS: [machine(), type(), release(), hostname()].join(" "),
    Network: Object.entries(networkInterfaces()).flatMap(([name, addresses = []]) =>
      addresses.map(({ address, cidr, family, netmask }) => ({
        name,
        address,
        string: cidr ?? address,
        type: family,
        netmask,
      })),
    ),
    ResolvConf: await read("/etc/resolv.conf"),
    Hosts: await read("/etc/hosts"),
    Environment: mapValues({ ...process.env }, (value, name) =>
      HARMLESS.test(name) ? (value ?? "") : "<redacted>",
    ),
    Disk: Object.fromEntries(await Promise.all(disks)),
  };
  return { AgentID: NodeName, HostData, ...HostData };
}
