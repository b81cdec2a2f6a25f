// Finds the credentials for a registry: the task's, then those of the agent's `auth.config`, then its `auth.helper`'s.
// No error here quotes a file or a helper's output, since either may hold a secret.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { type Dictionary, DroverError, isDictionary, quote, systemCode } from "@drover/base";
import type { DockerConfig, DockerSettings } from "@drover/model";

/** As the daemon takes them. */
export interface Credentials {
  readonly username?: string;
  readonly password?: string;
  readonly email?: string;
  readonly identitytoken?: string;
  readonly registrytoken?: string;
  readonly serveraddress: string;
}

interface ConfigFile {
  readonly auths?: Dictionary<Omit<Credentials, "serveraddress"> & { readonly auth?: string }>;
  readonly credHelpers?: Dictionary<string>;
  readonly credsStore?: string;
}

/** Docker's tools keep the Hub's credentials under this name. */
const HUB = "https://index.docker.io/v1/";
const HUB_HOSTS = ["", "docker.io", "index.docker.io", "registry-1.docker.io"];

export async function findCredentials(
  registry: string,
  own: DockerConfig["auth"],
  { config, helper }: DockerSettings["auth"],
  signal: AbortSignal,
): Promise<Credentials | undefined> {
  const server = serverOf(registry);
  if (own && (own.username || own.password)) {
    const { server_address, ...account } = own;
    return { ...account, serveraddress: server_address || server };
  }
  const filed = config ? await fromFile(config, server, signal) : undefined;
  return filed ?? (helper ? fromHelper(helper, server, signal) : undefined);
}

/** A registry's complaint may quote what it was sent. */
export function withoutSecrets(text: string, credentials: Credentials | undefined): string {
  const { username, password, identitytoken, registrytoken } = credentials ?? {};
  const basic = password && Buffer.from(`${username}:${password}`).toString("base64");
  return [basic, password, identitytoken, registrytoken].reduce<string>(
    (rest, secret) => (secret ? rest.replaceAll(secret, "<redacted>") : rest),
    text,
  );
}

function serverOf(written: string): string {
  const [host = ""] = written.replace(/^https?:\/\//, "").split("/");
  return HUB_HOSTS.includes(host) ? HUB : host;
}

async function fromFile(path: string, server: string, signal: AbortSignal): Promise<Credentials | undefined> {
  const text = await readFile(path, "utf8").catch((error: unknown) => {
    throw new DroverError("unavailable", `auth.config ${quote(path)} cannot be read (${systemCode(error)}).`);
  });
  const { auths, credHelpers, credsStore }: ConfigFile = objectIn(
    text.trim() || "{}",
    `auth.config ${quote(path)}`,
  );
  const entryIn = <T>(entries: Dictionary<T> | undefined): T | undefined =>
    Object.entries(entries ?? {}).find(([name]) => serverOf(name) === server)?.[1];

  const { auth, ...account } = entryIn(auths) ?? {};
  if (auth) {
    const [username = "", ...password] = Buffer.from(auth, "base64").toString().split(":");
    return { ...account, username, password: password.join(":"), serveraddress: server };
  }
  if (account.password || account.identitytoken || account.registrytoken)
    return { ...account, serveraddress: server };
  const helper = entryIn(credHelpers) ?? credsStore;
  return helper ? fromHelper(helper, server, signal) : undefined;
}

async function fromHelper(
  name: string,
  server: string,
  signal: AbortSignal,
): Promise<Credentials | undefined> {
  const program = `docker-credential-${name}`;
  const { failure, output } = await new Promise<{ failure: unknown; output: string }>((resolve) => {
    const child = execFile(program, ["get"], { signal, killSignal: "SIGKILL" }, (error, stdout) =>
      resolve({ failure: error && (error.code ?? error.signal), output: stdout }),
    );
    child.stdin?.on("error", () => {}).end(server);
  });
  signal.throwIfAborted();
  if (failure) {
    // The protocol's only way to say so.
    if (output.includes("credentials not found")) return undefined;
    const how = failure === "ENOENT" ? "is not on the agent's PATH" : `failed (${JSON.stringify(failure)})`;
    throw new DroverError("unavailable", `${program} ${how}.`);
  }
  const { Username, Secret }: { Username?: string; Secret?: string } = objectIn(
    output,
    `The answer of ${program}`,
  );
  return Username === "<token>"
    ? { identitytoken: Secret, serveraddress: server }
    : { username: Username, password: Secret, serveraddress: server };
}

function objectIn(text: string, subject: string): object {
  try {
    const json: unknown = JSON.parse(text);
    if (isDictionary(json)) return json;
  } catch {
    // The parser's own message quotes the text.
  }
  throw new DroverError("unavailable", `${subject} is not a JSON object.`);
}
