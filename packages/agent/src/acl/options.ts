// What a server's ACLs take from the configuration, the disk and the network.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { DroverError, once, systemCode, type World } from "@drover/base";
import type { AclOptions } from "@drover/server";
import type { AgentConfig } from "../config/index.js";

const RESET_FILE = "acl-bootstrap-reset";

export function aclOptionsOf(world: World, { ACL, Server, DataDir }: AgentConfig): AclOptions | undefined {
  if (!ACL.Enabled) return undefined;
  const checker = once(() => import("./signatures.js").then(({ JwtSignatures }) => new JwtSignatures(world)));
  return {
    shortestTtl: ACL.TokenMinExpirationTTL,
    longestTtl: ACL.TokenMaxExpirationTTL,
    gcThreshold: Server.ACLTokenGCThreshold,
    signatures: { verify: async (jwt, config) => (await checker()).verify(jwt, config) },
    async readResetFile() {
      if (DataDir === "") return undefined;
      return readFile(join(DataDir, "server", RESET_FILE), "utf8").catch((error: unknown) => {
        if (systemCode(error) === "ENOENT") return undefined;
        throw new DroverError("unreadable", `The leader cannot read ${RESET_FILE}: ${systemCode(error)}.`);
      });
    },
  };
}
