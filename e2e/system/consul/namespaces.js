// A layer of the proxy: Consul Enterprise's namespaces. It keeps everything in the real Consul's one, and
// remembers whose each thing is. It must come after the other layers, which see a call's namespace.

const NOT_FOUND = { status: 404, body: "not in this namespace" };
const KEYS = "/v1/kv/";

/** The layer's `homes` gives the namespace of each service, check and token, by its ID. */
export function namespaces(...names) {
  const all = ["default", ...names];
  const homes = new Map();

  async function layer(call, next) {
    const namespace = call.namespace || "default";
    const { path } = call;
    if (path === "/v1/namespaces") return { status: 200, body: all.map((Name) => ({ Name })) };
    if (!all.includes(namespace)) return { status: 400, body: `Namespace "${namespace}" does not exist` };
    const isHere = (id) => (homes.get(id) ?? "default") === namespace;
    const bare = withoutNamespace(call);
    if (path.startsWith(KEYS)) return keysIn(namespace, bare, next);

    const [, id] =
      /^\/v1\/(?:agent\/(?:service|check)\/(?:deregister|update)|acl\/token)\/(.+)/.exec(path) ?? [];
    if (id && id !== "self" && !isHere(decodeURIComponent(id))) return NOT_FOUND;
    // Before Consul has them, since a query that waits may answer first.
    if (path.endsWith("/register")) for (const one of idsIn(call.body)) homes.set(one, namespace);

    const reply = await next(bare);
    if (reply.status !== 200) return reply;
    if (path === "/v1/acl/token") homes.set(reply.body.AccessorID, namespace);
    return { ...reply, body: seenFrom(namespace, isHere, path, reply.body) };
  }

  function seenFrom(namespace, isHere, path, body) {
    const placed = (one) => ({ ...one, Namespace: namespace });
    if (path === "/v1/agent/self")
      return {
        ...body,
        Config: { ...body.Config, Version: `${body.Config.Version}+ent` },
        Stats: { ...body.Stats, license: { features: "Automated Backups, Namespaces" } },
      };
    if (path.startsWith("/v1/acl/token") && body.AccessorID)
      return { ...body, Namespace: homes.get(body.AccessorID) ?? "default" };
    if (path === "/v1/agent/services" || path === "/v1/agent/checks") {
      const own = Object.entries(body).filter(([id, { ServiceID }]) => isHere(ServiceID || id));
      return Object.fromEntries(own.map(([id, one]) => [id, placed(one)]));
    }
    if (/^\/v1\/(health|catalog)\/(service|connect|checks)\//.test(path))
      return body.filter((one) => isHere(one.Service?.ID ?? one.ServiceID));
    return body;
  }

  return Object.assign(layer, { homes });
}

function idsIn({ ID, Check, Checks, Connect }) {
  const sidecar = Connect?.SidecarService ? [`${ID}-sidecar-proxy`] : [];
  return [ID, ...sidecar, ...[Check, ...(Checks ?? [])].flatMap((one) => one?.CheckID ?? [])];
}

function withoutNamespace(call) {
  const strip = (key, value) =>
    ["ns", "Namespace", "DestinationNamespace"].includes(key) ? undefined : value;
  const [query, body] = [call.query, call.body].map((part) => JSON.parse(JSON.stringify(part, strip)));
  return { ...call, query, body };
}

/** A namespace's keys are those under `<name>:` in the real store. */
async function keysIn(namespace, call, next) {
  const prefix = namespace === "default" ? "" : `${namespace}:`;
  const reply = await next({ ...call, path: KEYS + prefix + call.path.slice(KEYS.length) });
  if (!Array.isArray(reply.body)) return reply;
  return { ...reply, body: reply.body.map((one) => ({ ...one, Key: one.Key.slice(prefix.length) })) };
}
