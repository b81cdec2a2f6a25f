// A layer of the proxy: Consul's JWT auth method. The tokens that it hands out are real ones.
import { createRemoteJWKSet, jwtVerify } from "jose";

/**
 * A service's JWT is bound to a service identity of its name, and a task's to `taskPolicy`. `keysUrl` is asked for
 * the address of the cluster's keys at the first login. The layer's `logins` has `{claims, token, namespace,
 * method, isOut}` for each. While its `lifeMs` is set, tokens say that they expire after that.
 */
export function jwtLogin(
  consul,
  { keysUrl, taskPolicy, methods = ["nomad-workloads"], audience = "consul.io" },
) {
  const logins = [];
  let keys;

  async function logIn({ body: { AuthMethod: method, BearerToken }, namespace }, next) {
    if (!methods.includes(method)) return { status: 403, body: `auth method "${method}" not found` };
    keys ??= createRemoteJWKSet(new URL(keysUrl()), { cooldownDuration: 0 });
    const { payload: claims } = await jwtVerify(BearerToken, keys, { audience }).catch(() => ({}));
    const body = claims?.nomad_service
      ? { ServiceIdentities: [{ ServiceName: claims.nomad_service }] }
      : claims && taskPolicy && { Policies: [{ ID: taskPolicy.ID }] };
    if (!body) return { status: 403, body: "Permission denied" };
    const call = { method: "PUT", path: "/v1/acl/token", query: {}, token: consul.token, namespace, body };
    const reply = await next(call);
    const { SecretID: token, AccessorID: accessor } = reply.body;
    if (token) logins.push({ claims, token, accessor, namespace, method, isOut: false });
    const ExpirationTime = layer.lifeMs && new Date(Date.parse(reply.body.CreateTime) + layer.lifeMs);
    return token ? { ...reply, body: { ...reply.body, ExpirationTime } } : reply;
  }

  async function logOut({ token }) {
    const login = logins.find((one) => one.token === token && !one.isOut);
    if (!login) return { status: 403, body: "ACL not found" };
    await consul.api("DELETE", `/v1/acl/token/${login.accessor}`);
    login.isOut = true;
    return { status: 200, body: "true" };
  }

  const endpoints = { "/v1/acl/login": logIn, "/v1/acl/logout": logOut };
  const layer = Object.assign((call, next) => endpoints[call.path]?.(call, next) ?? next(call), { logins });
  return layer;
}
