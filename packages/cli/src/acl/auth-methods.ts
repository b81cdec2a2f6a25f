import { decodeText, type Dictionary, DroverError, messageOf } from "@drover/base";
import type { AuthMethodSpec, Written } from "@drover/model";
import type { AuthMethod } from "@drover/sdk";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { choice, period, setting, text, type ValuesOf } from "../command-line/flags.js";
import { readFileOrStdin, STDIN } from "../command-line/input-file.js";
import { inOrder } from "../terminal/format.js";
import { properties, section } from "../terminal/layout.js";
import type { Terminal } from "../terminal/terminal.js";
import type { Text } from "../terminal/text.js";
import { indexesOf, show, showList } from "./showing.js";

type Spec = Written<typeof AuthMethodSpec>;

const methodFlags = {
  type: text("type", "It must be JWT."),
  "max-token-ttl": period("How long the tokens of its logins last."),
  "token-locality": choice(["local", "global"], "Whether those tokens are marked as global."),
  "token-name-format": text("text", "Their name. Default: ${auth_method_type}-${auth_method_name}."),
  default: setting("Use it for logins that name no method."),
  config: text("json", "Its keys, and what it asks of a JWT: JSON, @FILE, or - for standard input."),
  ...formatFlags,
};

const create = clusterCommand({
  args: [],
  flags: { name: text("name", "Its name, of letters, digits and dashes."), ...methodFlags },
  async run(invocation) {
    const { drover, terminal, flags } = invocation;
    const spec = await methodIn(flags, terminal);
    show(invocation, await drover.authMethods.create({ Name: flags.name, ...spec }), describe);
  },
});

const update = clusterCommand({
  args: ["<name>"],
  details: "What is not given stays. A -config replaces the whole of the old one.",
  flags: methodFlags,
  async run(invocation) {
    const { drover, terminal, flags, args } = invocation;
    const [name = ""] = args;
    const old = await drover.authMethods.read({ name });
    const spec = { ...(await methodIn(flags, terminal)), Name: name, Default: flags.default ?? old.Default };
    show(invocation, await drover.authMethods.update({ name, ...spec }), describe);
  },
});

const list = clusterCommand({
  args: [],
  flags: formatFlags,
  run: async (invocation) =>
    showList(invocation, "ACL auth methods", await invocation.drover.authMethods.list(), [
      ["Name", ({ Name }) => Name],
      ["Type", ({ Type }) => Type],
      ["Default", ({ Default }) => Default],
    ]),
});

const info = clusterCommand({
  args: ["<name>"],
  flags: formatFlags,
  run: async (invocation) =>
    show(invocation, await invocation.drover.authMethods.read({ name: invocation.args[0] ?? "" }), describe),
});

const remove = clusterCommand({
  args: ["<name>"],
  details: "The tokens of its logins last until they expire.",
  flags: {},
  async run({ drover, terminal, args: [name = ""] }) {
    await drover.authMethods.delete({ name });
    terminal.print(`ACL auth method ${name} successfully deleted`);
  },
});

export const commands = { create, update, list, info, delete: remove };

async function methodIn(flags: ValuesOf<typeof methodFlags>, terminal: Terminal): Promise<Spec> {
  return {
    Type: flags.type?.toUpperCase(),
    MaxTokenTTL: flags["max-token-ttl"],
    TokenLocality: flags["token-locality"],
    TokenNameFormat: flags["token-name-format"],
    Default: flags.default,
    Config: flags.config === undefined ? undefined : await readConfig(flags.config, terminal),
  };
}

async function readConfig(given: string, terminal: Terminal): Promise<Spec["Config"]> {
  const isElsewhere = given === STDIN || given.startsWith("@");
  const json = isElsewhere
    ? decodeText((await readFileOrStdin(given.replace(/^@/, ""), terminal)).bytes).text
    : given;
  try {
    return JSON.parse(json) as Spec["Config"];
  } catch (error) {
    throw new DroverError("invalid", `-config is not JSON: ${messageOf(error)}.`, {
      hint: isElsewhere ? undefined : "For a file, write -config @FILE.",
    });
  }
}

function describe(method: AuthMethod): Text[] {
  const { Config: config } = method;
  const listed = (items: readonly string[] | null): string => items?.map((one) => one.trim()).join() ?? "";
  const mapped = (claims: Dictionary<string> | null): string =>
    inOrder(claims)
      .map(([claim, name]) => `{${claim}: ${name}}`)
      .join("; ");
  const settings = properties([
    ["JWT Validation Public Keys", listed(config.JWTValidationPubKeys)],
    ["JWKS URL", config.JWKSURL],
    ["OIDC Discovery URL", config.OIDCDiscoveryURL],
    ["Bound audiences", listed(config.BoundAudiences)],
    ["Bound issuer", listed(config.BoundIssuer)],
    ["Discovery CA pem", listed(config.DiscoveryCaPem)],
    ["JWKS CA cert", config.JWKSCACert],
    ["Signing algorithms", listed(config.SigningAlgs)],
    ["Expiration Leeway", config.ExpirationLeeway || "0s"],
    ["NotBefore Leeway", config.NotBeforeLeeway || "0s"],
    ["ClockSkew Leeway", config.ClockSkewLeeway || "0s"],
    ["Claim mappings", mapped(config.ClaimMappings)],
    ["List claim mappings", mapped(config.ListClaimMappings)],
  ]);
  return [
    ...properties([
      ["Name", method.Name],
      ["Type", method.Type],
      ["Locality", method.TokenLocality],
      ["Max Token TTL", method.MaxTokenTTL],
      ["Token Name Format", method.TokenNameFormat],
      ["Default", method.Default],
      ...indexesOf(method),
    ]),
    ...section("Auth Method Config", ["", ...settings]),
  ];
}
