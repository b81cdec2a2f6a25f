// The sample history's chapter on access control.
import { hours, nanos, present } from "@drover/base";
import { AuthMethodSpec, complete, expandRules, RulesSpec } from "@drover/model";
import type { Credential } from "../commands/acl/tokens.js";
import { activeKey } from "../commands/keyring.js";
import type { LoneState } from "./lone-state.js";

export function accessControl(state: LoneState): void {
  const RulesJSON = expandRules(complete(RulesSpec, { Node: { Policy: "read" } }));
  const JobACL = { Namespace: "default", JobID: "web", Group: "", Task: "" };
  const { Config } = complete(AuthMethodSpec, { Config: { JWKSURL: "https://example.com/keys" } });
  for (const Name of ["kept", "dropped"]) {
    state.run("aclPolicy.put", {
      Name,
      Description: "",
      Rules: 'node { policy = "read" }',
      RulesJSON,
      JobACL,
    });
    const role = state.run("aclRole.put", { ID: "", Name, Description: "", Policies: [{ Name }] });
    state.run("authMethod.put", {
      Name,
      Type: "JWT",
      TokenLocality: "local",
      TokenNameFormat: "${value.user}",
      MaxTokenTTL: hours(1),
      Default: Name === "kept",
      Config: present(Config ?? undefined, "it was written"),
    });
    const binding = { Description: "", Selector: "", BindType: "role", BindName: Name } as const;
    const rule = state.run("bindingRule.put", { ID: "", AuthMethod: Name, ...binding });
    if (Name === "kept") continue;
    state.run("bindingRule.delete", { ID: rule.ID });
    state.run("authMethod.delete", { Name });
    state.run("aclRole.delete", { ID: role.ID });
    state.run("aclPolicy.delete", { Name });
  }
  tokens(state);
}

function tokens(state: LoneState): void {
  const { KeyID } = present(activeKey(state.tables), "an earlier chapter made a key");
  const Data = Buffer.from("ciphertext");
  const credential = (SecretHash: string): Credential => ({ SecretHash, Sealed: { KeyID, Data } });
  const grant = { Name: "", Type: "client", Policies: ["kept"], Roles: [{ ID: "", Name: "kept" }] } as const;
  const create = (hash: string, ExpirationTTL = hours(1)): string =>
    state.run("aclToken.create", {
      Global: false,
      ExpiresAt: null,
      ExpirationTTL,
      ...grant,
      ...credential(hash),
    }).AccessorID;

  state.run("acl.bootstrap", { ResetIndex: null, ...credential("root") });
  const AccessorID = create("kept");
  state.run("aclToken.update", { AccessorID, ...grant, Name: "renamed" });
  state.run("aclToken.reseal", { KeyID, Tokens: [{ AccessorID, Data }] });
  state.run("aclToken.delete", { AccessorID: create("dropped") });
  const Keys = [AccessorID, create("brief", nanos(1))];
  state.run("oneTimeToken.create", { AccessorID, ...credential("used") });
  state.run("oneTimeToken.exchange", { SecretHash: "used" });
  state.run("oneTimeToken.create", { AccessorID, ...credential("unused") });
  state.run("aclToken.collect", { Kind: "aclTokens", Keys, Grace: nanos(0) });
}
