// Policies, and the roles that bundle them. A link to one that is deleted stays, and grants nothing.
import { DroverError } from "@drover/base";
import type { AclPolicy, AclRole } from "@drover/model";
import type { Transaction } from "../command.js";
import { indexes, type Unstamped } from "./stamps.js";

export const policyCommands = {
  "aclPolicy.put"(tx: Transaction, policy: Unstamped<AclPolicy>): null {
    tx.aclPolicies.put({ ...indexes(tx, tx.aclPolicies.get(policy.Name)), ...policy });
    return null;
  },

  "aclPolicy.delete"(tx: Transaction, { Name }: Pick<AclPolicy, "Name">): null {
    const policy = tx.aclPolicies.get(Name);
    if (policy) tx.aclPolicies.delete(policy);
    return null;
  },

  /** With an empty ID, it makes a new one. */
  "aclRole.put"(tx: Transaction, { ID, Name, Description, Policies }: Unstamped<AclRole>): AclRole {
    const old = tx.aclRoles.get(ID);
    if (ID !== "" && !old) throw new DroverError("invalid", `cannot find role ${ID}`);
    if (!tx.aclRoles.every("name", Name, (other) => other === old))
      throw new DroverError("invalid", `role with name ${Name} already exists`);
    const missing = Policies.find((link) => !tx.aclPolicies.get(link.Name));
    if (missing) throw new DroverError("invalid", `cannot find policy ${missing.Name}`);
    const role = { ID: ID || tx.newId(), Name, Description, Policies, ...indexes(tx, old) };
    tx.aclRoles.put(role);
    return role;
  },

  "aclRole.delete"(tx: Transaction, { ID }: Pick<AclRole, "ID">): null {
    const role = tx.aclRoles.get(ID);
    if (!role) throw new DroverError("not-found", "ACL role not found");
    tx.aclRoles.delete(role);
    return null;
  },
};
