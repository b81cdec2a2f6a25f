import { DroverError } from "@drover/base";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { lacking, text, UsageError } from "../command-line/flags.js";
import { describeToken, show } from "./showing.js";

export const command = clusterCommand({
  args: [],
  details: "It prints a token. To use it, put its secret in DROVER_TOKEN.",
  flags: {
    method: text("name", "The auth method, if not the default one."),
    "login-token": text("jwt", "The JWT from the method's provider."),
    ...formatFlags,
    ...lacking("oidc-callback-addr"),
  },
  async run(invocation) {
    const { drover, flags } = invocation;
    const LoginToken = flags["login-token"];
    if (!LoginToken) throw new UsageError("This command needs -login-token: there is no login by a browser.");
    const name = flags.method ?? (await drover.authMethods.list()).find(({ Default }) => Default)?.Name;
    if (!name) throw new DroverError("invalid", "Must specify an auth method name, no default found");
    show(invocation, await drover.acl.login({ AuthMethodName: name, LoginToken }), (token) => [
      `Successfully logged in via JWT and ${name}`,
      "",
      ...describeToken(token),
    ]);
  },
});
