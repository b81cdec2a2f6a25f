// Variables, and the keyring that encrypts them.
import { VariableSpec } from "@drover/model";
import { blocking, json, listing, namespaced, type Operation, requestBody } from "../operation.js";
import { choice, count, flag, required, requiredPath, text } from "../params.js";
import type { KeyView, Variable, VariableStub } from "../views/variables.js";

/** With `cas`, a write needs the variable to be at that `ModifyIndex`, or for 0 not to exist. */
const conditional = { path: requiredPath(), cas: count(null) };

export const variableOperations = {
  "variables.list": {
    kind: "read",
    route: "GET /v1/vars",
    permission: "bearer",
    params: { ...blocking, ...namespaced, ...listing },
    returns: json<VariableStub[]>(),
  },
  "variables.read": {
    kind: "read",
    route: "GET /v1/var/*path",
    permission: "variable:read",
    params: { ...blocking, ...namespaced, path: requiredPath() },
    returns: json<Variable>(),
  },
  /** A conflict has status 409, and the variable that is in the way. So has that of a delete. */
  "variables.put": {
    kind: "write",
    route: "PUT /v1/var/*path",
    permission: "variable:write",
    params: {
      ...conditional,
      namespace: text(),
      "lock-acquire": flag(),
      "lock-renew": flag(),
      "lock-release": flag(),
    },
    body: requestBody(VariableSpec.fields),
    isBodyOptional: true,
    returns: json<Variable>(),
  },
  "variables.delete": {
    kind: "write",
    route: "DELETE /v1/var/*path",
    permission: "variable:destroy",
    params: { ...conditional, ...namespaced },
    returns: json<Variable | null>(),
  },
  "keyring.list": {
    kind: "read",
    route: "GET /v1/operator/keyring/keys",
    permission: "operator:keyring-read",
    params: blocking,
    returns: json<KeyView[]>(),
  },
  /** `publish_time` is in Unix nanoseconds. Until then the new key is only published. */
  "keyring.rotate": {
    kind: "write",
    route: "PUT /v1/operator/keyring/rotate",
    permission: "operator:keyring-rotate",
    params: { full: flag(), algo: choice(["aes256-gcm"], "aes256-gcm"), publish_time: count(0) },
    returns: json<{ Key: KeyView; Index: number }>(),
  },
  "keyring.remove": {
    kind: "write",
    route: "DELETE /v1/operator/keyring/key/:id",
    permission: "operator:keyring-delete",
    params: { id: required(), force: flag() },
    returns: json<{ Index: number }>(),
  },
} as const satisfies Record<string, Operation>;
