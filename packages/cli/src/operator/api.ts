import type { Dictionary } from "@drover/base";
import { connect } from "@drover/sdk";
import { connectionFlags, connectOptionsOf } from "../cluster/cluster-command.js";
import { defineCommand, type Invocation } from "../command-line/command.js";
import { repeated, text, toggle, UsageError } from "../command-line/flags.js";
import { shellWord } from "../command-line/shell-word.js";

const flags = {
  X: text("method", "The method. Default: GET, or POST if standard input has data."),
  H: repeated("name: value", "A header, which replaces any of that name that would be sent."),
  filter: text("expression", "The query's filter."),
  verbose: toggle("Print the request and the answer's headers to standard error."),
  dryrun: toggle("Print a curl command that does the same, and send nothing."),
  ...connectionFlags,
};

export const command = defineCommand({
  args: ["<path | url>"],
  details: "It prints the answer's body, whatever its status. Standard input is the request's body.",
  flags,
  async run(invocation) {
    const {
      terminal,
      flags: given,
      args: [target = ""],
    } = invocation;
    const whole = /^https?:\/\//i.test(target) && URL.canParse(target) ? new URL(target) : undefined;
    const url = whole ?? new URL(`http://agent/${target.replace(/^\/+/, "")}`);
    const drover = connect({ ...connectOptionsOf(given), ...(whole && { address: whole.origin }) });
    const namespace = drover.namespace === "default" ? given.namespace : drover.namespace;
    for (const [name, value] of Object.entries({ region: drover.region, namespace, filter: given.filter }))
      if (value && (name === "filter" || !url.searchParams.has(name))) url.searchParams.set(name, value);

    const input = terminal.canAsk ? undefined : await terminal.readAll();
    const body = input?.length ? input : undefined;
    const method = given.X?.toUpperCase() ?? (body ? "POST" : "GET");
    const headers = Object.fromEntries(given.H.map(splitHeader));
    const path = url.pathname + url.search;
    if (given.dryrun)
      return terminal.print(
        curlFor(invocation, { method, address: drover.address, path, headers, hasBody: !!body }),
      );

    const say = (mark: string, lines: readonly string[]): void => {
      if (given.verbose) terminal.complain(lines.map((line) => `${mark} ${line}`).join("\n"), "cyan");
    };
    say(">", [`${method} ${drover.address}${path}`, ...Object.keys(headers).map((name) => `${name}: ...`)]);
    const response = await drover.request({
      method,
      path,
      body,
      headers: { ...(body && { "Content-Length": String(body.length) }), ...headers },
    });
    say("<", [
      String(response.status),
      ...Object.entries(response.headers).map(([name, value]) => `${name}: ${String(value)}`),
    ]);
    await terminal.copy(response.body);
  },
});

function splitHeader(line: string): [string, string] {
  const [, name, value = ""] = /^([\w-]+):\s*([\t -~]*)$/.exec(line) ?? [];
  if (name === undefined) throw new UsageError('-H takes "Name: value", in ASCII.');
  return [name, value];
}

interface Outline {
  readonly method: string;
  readonly address: string;
  readonly path: string;
  readonly headers: Dictionary<string>;
  readonly hasBody: boolean;
}

/** Secrets are named by their variables, so that the command can be shared. */
function curlFor(
  { flags: given, env }: Invocation<typeof flags>,
  { method, address, path, headers, hasBody }: Outline,
): string[] {
  const variable = (name: string): string | undefined =>
    [`DROVER_${name}`, `NOMAD_${name}`].find((one) => env[one]);
  const file = (option: string, flag: string | undefined, name: string): string[] => {
    const value = flag ?? env[variable(name) ?? ""];
    return value && address.startsWith("https:") ? [`${option} ${shellWord(value)}`] : [];
  };
  const isOverridden = Object.keys(headers).some((name) => name.toLowerCase() === "x-nomad-token");
  const token = given.token ? "NOMAD_TOKEN" : variable("TOKEN");
  const socket = /^unix:\/\/(.*)/.exec(address)?.[1];
  const url = new URL(socket ? "http://localhost" : address);
  const serverName = given["tls-server-name"] ?? env[variable("TLS_SERVER_NAME") ?? ""];
  // curl checks the name in its URL, wherever it is told to connect.
  const isRenamed = serverName && url.protocol === "https:";
  const detour = isRenamed ? [`--connect-to ${shellWord(`::${url.hostname}:`)}`] : [];
  if (isRenamed) url.hostname = serverName;
  const options = [
    ...detour,
    ...(given.verbose ? ["--verbose"] : []),
    ...(method === "GET" ? [] : [`-X ${shellWord(method)}`]),
    ...(hasBody ? ["--data-binary @-"] : []),
    ...(socket ? [`--unix-socket ${shellWord(decodeURIComponent(socket))}`] : []),
    ...file("--cacert", given["ca-cert"], "CACERT"),
    ...file("--capath", given["ca-path"], "CAPATH"),
    ...file("--cert", given["client-cert"], "CLIENT_CERT"),
    ...file("--key", given["client-key"], "CLIENT_KEY"),
    ...((given["tls-skip-verify"] ?? /^[1t]/i.test(env[variable("SKIP_VERIFY") ?? ""] ?? ""))
      ? ["--insecure"]
      : []),
    ...Object.entries(headers).map((pair) => `-H ${shellWord(pair.join(": "))}`),
    ...(token && !isOverridden ? [`-H "X-Nomad-Token: $${token}"`] : []),
    ...(variable("HTTP_AUTH") ? [`-u "$${variable("HTTP_AUTH")}"`] : []),
  ];
  return [
    "curl \\",
    ...options.map((option) => `  ${option} \\`),
    `  ${shellWord(url.href.replace(/\/$/, "") + path)}`,
  ];
}
