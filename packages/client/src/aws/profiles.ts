// AWS's shared `config` and `credentials` files.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Dictionary, quote, systemCode } from "@drover/base";

export type Profile = ReadonlyMap<string, string>;

export class Profiles {
  /** The name of the one that the environment selects. */
  readonly selected: string;
  readonly #paths: readonly string[];
  readonly #byName = new Map<string, Map<string, string>>();

  /** Reads the files as they are now. */
  constructor(env: Dictionary<string>) {
    const pathOf = (path: string): string =>
      path.startsWith("~/") ? join(env.HOME || homedir(), path.slice(2)) : path;
    const config = pathOf(env.AWS_CONFIG_FILE || "~/.aws/config");
    const credentials = pathOf(env.AWS_SHARED_CREDENTIALS_FILE || "~/.aws/credentials");
    this.#paths = [credentials, config];
    this.selected = env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || "default";
    this.#read(config, (title) => (title === "default" ? title : /^profile\s+"?(.+?)"?$/.exec(title)?.[1]));
    this.#read(credentials, (title) => title);
  }

  /** Only "default" need not exist. */
  get(name = this.selected): Profile {
    const profile = this.#byName.get(name);
    if (profile || name === "default") return profile ?? new Map();
    throw new Error(`there is no profile ${quote(name)} in ${this.#paths.join(" or ")}`);
  }

  #read(path: string, nameOf: (title: string) => string | undefined): void {
    let profile: Map<string, string> | undefined;
    let keyIndent = Infinity;
    let opensGroup = false;
    for (const [i, line] of linesOf(path).entries()) {
      const text = line.replace(/(^|\s)[#;].*/, "").trim();
      const indent = line.search(/\S/);
      if (text === "") continue;
      const title = /^\[(.*?)\]([#;].*)?$/.exec(text)?.[1]?.trim();
      if (title !== undefined) {
        const name = nameOf(title);
        profile = name === undefined ? undefined : (this.#byName.get(name) ?? new Map<string, string>());
        if (name !== undefined && profile) this.#byName.set(name, profile);
        keyIndent = Infinity;
      } else if (indent <= keyIndent) {
        const equals = text.indexOf("=");
        if (equals < 1) throw new Error(`${path}:${i + 1} is neither a [section] nor a key = value`);
        const key = text.slice(0, equals).trim().toLowerCase();
        const written = text.slice(equals + 1).trim();
        // A command's quotes are for the shell.
        const value = key === "credential_process" ? written : written.replace(/^(["'])(.*)\1$/, "$2");
        if (value !== "") profile?.set(key, value);
        keyIndent = indent;
        opensGroup = written === "";
      } else if (profile && !opensGroup && /^\w+\s*=/.test(text)) {
        // It belongs to the key above, which is meant under `s3 =`. Here it would lose a setting, such as a role.
        throw new Error(`${path}:${i + 1} is indented further than the key above it: line them up`);
      }
    }
  }
}

function linesOf(path: string): string[] {
  try {
    return readFileSync(path, "utf8").split(/\r\n?|\n/);
  } catch (cause) {
    if (["ENOENT", "ENOTDIR"].includes(systemCode(cause) ?? "")) return [];
    throw new Error(`cannot read ${path}: ${systemCode(cause)}`, { cause });
  }
}
