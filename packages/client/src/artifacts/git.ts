// Clones with the system's git, into a folder that no task can reach. Secrets reach it by its environment and a
// file, and never by its arguments, which any user can see.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { unescape } from "node:querystring";
import { messageOf } from "@drover/base";
import type { GitSource } from "@drover/model";
import { readTree } from "../files/read-tree.js";
import type { Tree } from "../files/tree.js";
import type { Download } from "./download.js";
import { outputOfTool } from "./tool.js";

const GIVE_PASSWORD = `!f() { printf 'username=%s\\npassword=%s\\n' "$DROVER_GIT_USER" "$DROVER_GIT_PASSWORD"; }; f`;

/** With its submodules and its `.git`. */
export async function cloneTree(source: GitSource, download: Download): Promise<Tree> {
  const { ref, depth } = source;
  const { staging, signal } = download;
  const { address, config, variables } = await accessTo(source, download);
  const env = {
    ...download.env,
    ...variables,
    // It binds submodules and redirects too: no "file", and no "ext", which runs a command.
    GIT_ALLOW_PROTOCOL: "git:http:https:ssh",
    GIT_TERMINAL_PROMPT: "0",
  };
  const settings = ["core.hooksPath=/dev/null", "advice.detachedHead=false", ...config].flatMap((line) => [
    "-c",
    line,
  ]);
  const git = async (...args: string[]): Promise<void> => {
    try {
      for await (const _ of outputOfTool(["git", ...settings, ...args], env, signal));
    } catch (error) {
      // oxlint-disable-next-line preserve-caught-error -- The cause would keep the secret.
      throw new Error(withoutSecrets(messageOf(error), source.url));
    }
  };

  const folder = join(staging, "repository");
  const shallow = depth > 0 ? [`--depth=${depth}`] : [];
  // Without the history, a ref can only be asked for by name.
  const branch = depth > 0 && ref !== "" ? [`--branch=${ref}`] : [];
  const checksOutLater = ref !== "" && depth === 0;
  await git(
    "clone",
    "--quiet",
    ...shallow,
    ...branch,
    ...(checksOutLater ? ["--no-checkout"] : []),
    "--",
    address,
    folder,
  );
  if (checksOutLater) await git("-C", folder, "checkout", "--quiet", "--force", ref, "--");
  await git("-C", folder, "submodule", "--quiet", "update", "--init", "--recursive", ...shallow);
  return readTree(folder, [""]);
}

interface Access {
  /** Without its password. */
  readonly address: string;
  readonly config: readonly string[];
  readonly variables: NodeJS.ProcessEnv;
}

async function accessTo({ url, sshKey }: GitSource, { staging, isInsecure }: Download): Promise<Access> {
  const address = new URL(url);
  const config = isInsecure ? ["http.sslVerify=false"] : [];
  const variables: NodeJS.ProcessEnv = {};
  if (url.protocol.startsWith("http") && url.username + url.password !== "") {
    address.username = address.password = "";
    variables.DROVER_GIT_USER = unescape(url.username);
    variables.DROVER_GIT_PASSWORD = unescape(url.password);
    // The first keeps the machine's own helpers from storing it. The second answers for this origin alone.
    config.push("credential.helper=", `credential.${url.origin}.helper=${GIVE_PASSWORD}`);
  }
  if (sshKey !== "") {
    variables.DROVER_SSH_KEY = join(staging, "key");
    // ssh refuses a key whose last line has no end.
    await writeFile(variables.DROVER_SSH_KEY, `${Buffer.from(sshKey, "base64").toString().trimEnd()}\n`, {
      mode: 0o600,
    });
    variables.GIT_SSH_COMMAND = 'ssh -o IdentitiesOnly=yes -i "$DROVER_SSH_KEY"';
  }
  return { address: address.href, config, variables };
}

/** git repeats what the server says, which may be what it was sent. A user with no password is a token. */
function withoutSecrets(message: string, { protocol, username, password }: URL): string {
  const secret = protocol.startsWith("http") ? unescape(password || username) : "";
  return secret === "" ? message : message.replaceAll(secret, "***");
}
