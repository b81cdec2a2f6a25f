import type { Command, CommandTable, Listing } from "../command-line/command.js";

/** The commands of one kind of record are small, so they share a file, which exports each under its verb. */
function family<Verb extends string>(
  name: string,
  load: () => Promise<{ commands: Record<NoInfer<Verb>, Command> }>,
  summaries: Record<Verb, string>,
): CommandTable {
  const rows = (Object.keys(summaries) as Verb[]).map((verb): [string, Listing] => [
    `${name} ${verb}`,
    { summary: summaries[verb], load: async () => ({ command: (await load()).commands[verb] }) },
  ]);
  return Object.fromEntries(rows);
}

export const aclCommands: CommandTable = {
  "acl bootstrap": { summary: "Make the first management token", load: () => import("./bootstrap.js") },
  ...family("acl policy", () => import("./policies.js"), {
    apply: "Create or replace a policy",
    list: "List policies",
    info: "Show a policy and its rules",
    self: "List the policies of the token in use",
    delete: "Delete a policy",
  }),
  ...family("acl token", () => import("./tokens.js"), {
    create: "Create a token",
    update: "Change a token's name, type, policies or roles",
    list: "List tokens",
    info: "Show a token, with its secret",
    self: "Show the token in use",
    delete: "Delete a token",
  }),
  ...family("acl role", () => import("./roles.js"), {
    create: "Create a role",
    update: "Change a role",
    list: "List roles",
    info: "Show a role",
    delete: "Delete a role",
  }),
  ...family("acl auth-method", () => import("./auth-methods.js"), {
    create: "Accept a provider's JWTs for logins",
    update: "Change an auth method",
    list: "List auth methods",
    info: "Show an auth method",
    delete: "Delete an auth method and its binding rules",
  }),
  ...family("acl binding-rule", () => import("./binding-rules.js"), {
    create: "Give logins a role or a policy",
    update: "Change a binding rule",
    list: "List binding rules",
    info: "Show a binding rule",
    delete: "Delete a binding rule",
  }),
  login: { summary: "Exchange a JWT for a token", load: () => import("./login.js") },
};
