import { DroverError } from "@drover/base";
import type { ServerContext } from "../context.js";
import type { AclOptions } from "./options.js";

/** A server that has ACLs can pass a write on to a leader that has none. */
export function aclOf({ options: { acl, self } }: ServerContext): AclOptions {
  if (acl) return acl;
  throw new DroverError("invalid", `ACL support disabled on ${self.name}, the leader`, {
    hint: "Set enabled = true in the acl block of every server.",
  });
}
