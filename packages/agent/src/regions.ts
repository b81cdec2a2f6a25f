// What a server is told about other regions, and the file in which it remembers their servers.
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Member } from "@drover/raft";
import type { RegionOptions } from "@drover/server";
import { addressesOf, type AgentConfig } from "./config/index.js";

export function regionOptionsOf(config: AgentConfig): RegionOptions {
  const file = config.DataDir && join(config.DataDir, "server", "regions.json");
  return {
    join: addressesOf(config).peers,
    authoritative: config.Server.AuthoritativeRegion,
    replicationToken: config.ACL.ReplicationToken,
    memory: {
      // It is only a hint: the other regions call too.
      read: () =>
        readFile(file, "utf8")
          .then((text) => (JSON.parse(text) as Member[]).filter(isUsable))
          .catch(() => []),
      async write(members) {
        if (!file) return;
        await writeFile(`${file}.new`, JSON.stringify(members));
        await rename(`${file}.new`, file);
      },
    },
  };
}

function isUsable({ id, region, rpcAddress, raftAddress }: Member): boolean {
  return [id, region, rpcAddress, raftAddress].every((text) => typeof text === "string" && text !== "");
}
