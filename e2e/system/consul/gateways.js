// A layer of the proxy: ingress and terminating gateways. The real Consul keeps them as mesh gateways.

const KINDS = ["ingress-gateway", "terminating-gateway"];

/** The layer's `entries` has `{namespace, entry}` for each config entry that was written. */
export function gateways() {
  const entries = [];

  async function layer(call, next) {
    const { path, body, namespace } = call;
    if (!KINDS.includes(body?.Kind)) return next(call);
    if (path !== "/v1/config") return next({ ...call, body: { ...body, Kind: "mesh-gateway" } });
    // This one needs the same right, so it is still Consul that allows or denies it.
    const reply = await next({ ...call, body: { Kind: "proxy-defaults", Name: "global" } });
    if (reply.status === 200) entries.push({ namespace, entry: body });
    return reply;
  }

  return Object.assign(layer, { entries });
}
