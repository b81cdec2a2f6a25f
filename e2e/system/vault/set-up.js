// What an operator does in Vault before a cluster can use it.

const SERVERS_POLICY = `
  path "auth/token/create/*"        { capabilities = ["update"] }
  path "auth/token/roles/*"         { capabilities = ["read"] }
  path "auth/token/lookup"          { capabilities = ["update"] }
  path "auth/token/revoke-accessor" { capabilities = ["update"] }`;

const APP_POLICY = `
  path "one/*"       { capabilities = ["read", "list"] }
  path "two/*"       { capabilities = ["read", "list"] }
  path "pki/issue/*" { capabilities = ["update"] }`;

/** It mounts versions 1 and 2 of the key-value store as `one` and `two`. Gives the servers' token. */
export async function prepareVault(vault, { period = "72h" } = {}) {
  await Promise.all([
    vault.api("POST", "sys/mounts/one", { type: "kv" }),
    vault.api("POST", "sys/mounts/two", { type: "kv-v2" }),
    vault.api("PUT", "sys/policies/acl/servers", { policy: SERVERS_POLICY }),
    vault.api("PUT", "sys/policies/acl/app", { policy: APP_POLICY }),
  ]);
  return tokenFrom(vault, { policies: ["servers"], period, no_parent: true });
}

export function addTokenRole(vault, name, settings = {}) {
  const usual = { disallowed_policies: ["servers"], orphan: true, token_period: "72h" };
  return vault.api("POST", `auth/token/roles/${name}`, { ...usual, ...settings });
}

export async function tokenFrom(vault, order, role) {
  return (await vault.api("POST", `auth/token/create${role ? `/${role}` : ""}`, order)).auth.client_token;
}

/** `roles` has each one's settings, by its name. */
export async function trustCluster(vault, url, roles) {
  await vault.api("POST", "sys/auth/jwt-nomad", { type: "jwt" });
  await vault.api("POST", "auth/jwt-nomad/config", {
    jwks_url: `${url}/.well-known/jwks.json`,
  });
  const usual = {
    role_type: "jwt",
    bound_audiences: ["vault.io"],
    user_claim: "nomad_job_id",
    token_policies: ["app"],
  };
  for (const [name, settings] of Object.entries(roles))
    await vault.api("POST", `auth/jwt-nomad/role/${name}`, { ...usual, ...settings });
}

/** Undefined for one that has expired or been revoked. */
export function lookUp(vault, token) {
  return vault.api("POST", "auth/token/lookup", { token }).then(
    ({ data }) => data,
    (error) => {
      if (!error.message.includes("bad token")) throw error;
    },
  );
}
