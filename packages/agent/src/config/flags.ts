// The flags of `drover agent`. Each stands for one setting, and is decoded and judged as a file's would be.
import { type Body, type Expression, fail, Source, type Span } from "@drover/hcl";
import { INTEGRATION_FLAGS, type IntegrationFlag, settingOf } from "./integration-flags.js";
import { blockOf, type Layer, layerOf } from "./layer.js";

const SETTINGS = {
  "acl-enabled": "acl.enabled",
  "acl-replication-token": "acl.replication_token",
  "alloc-dir": "client.alloc_dir",
  bind: "bind_addr",
  "bootstrap-expect": "server.bootstrap_expect",
  client: "client.enabled",
  "data-dir": "data_dir",
  dc: "datacenter",
  encrypt: "server.encrypt",
  "host-volumes-dir": "client.host_volumes_dir",
  join: "server.server_join.start_join",
  "log-include-location": "log_include_location",
  "log-json": "log_json",
  "log-level": "log_level",
  meta: "client.meta",
  "network-interface": "client.network_interface",
  "network-speed": "client.network_speed",
  node: "name",
  "node-class": "client.node_class",
  "node-pool": "client.node_pool",
  "plugin-dir": "plugin_dir",
  "raft-protocol": "server.raft_protocol",
  region: "region",
  rejoin: "server.rejoin_after_leave",
  "retry-interval": "server.server_join.retry_interval",
  "retry-join": "server.server_join.retry_join",
  "retry-max": "server.server_join.retry_max",
  server: "server.enabled",
  servers: "client.servers",
  "state-dir": "client.state_dir",
} as const;

type Plain = keyof typeof SETTINGS;
type Flag = Plain | IntegrationFlag;
type Repeatable = "join" | "retry-join" | "meta";
type Switch = "acl-enabled" | "client" | "log-include-location" | "log-json" | "rejoin" | "server";

/** By their names on the command line. `servers` has commas between its addresses, and `meta` is `key=value`. */
export type AgentFlags = PlainFlags & { readonly [F in IntegrationFlag]?: string | boolean | undefined };

export type PlainFlags = {
  readonly [F in Plain]?:
    | (F extends Repeatable ? readonly string[] : F extends Switch ? boolean : string | number)
    | undefined;
};

type Given = NonNullable<AgentFlags[Flag]>;

/** The flags that say something. A parser's `false`, `""` or `[]` for one that was left out must not undo a file. */
export function givenFlags(flags: AgentFlags): [Flag, Given][] {
  const { texts, switches } = INTEGRATION_FLAGS;
  return [...(Object.keys(SETTINGS) as Plain[]), ...texts, ...switches].flatMap((flag): [Flag, Given][] => {
    const given = flags[flag];
    // Many of these are on by default, and their parser gives undefined for one that was left out.
    if (given === false && !isPlain(flag)) return [[flag, given]];
    return !given || (typeof given === "object" && given.length === 0) ? [] : [[flag, given]];
  });
}

function isPlain(flag: Flag): flag is Plain {
  return Object.hasOwn(SETTINGS, flag);
}

export function flagLayer(flag: Flag, given: Given): Layer {
  const texts = [given].flat().map(String);
  const typed = given === true ? `-${flag}` : texts.map((text) => `-${flag}=${text}`).join(" ");
  const source = new Source("command line", typed);
  const span = { source, start: 0, end: source.text.length };
  const [name = "", ...outwards] = (isPlain(flag) ? SETTINGS[flag] : settingOf(flag)).split(".").reverse();
  const body = outwards.reduce<Body>(
    (inner, type) => ({ attributes: [], blocks: [blockOf(type, inner, span)] }),
    { attributes: [{ name, value: valueOf(flag, given, span), span }], blocks: [] },
  );
  return layerOf(body, span);
}

function valueOf(flag: Flag, given: Given, span: Span): Expression {
  const literal = (value: string): Expression => ({ kind: "literal", value, span });
  const list = (texts: readonly string[]): Expression => ({ kind: "tuple", items: texts.map(literal), span });
  if (flag === "servers") return list(String(given).match(/[^\s,]+/g) ?? []);
  if (typeof given !== "object") return literal(String(given));
  if (flag !== "meta") return list(given);
  const entries = given.map((pair) => {
    const [, key = "", value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? fail(span, "-meta takes key=value.");
    return { key: literal(key), value: literal(value) };
  });
  return { kind: "object", entries, span };
}
