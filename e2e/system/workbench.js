// A temporary folder for installing drover as users do. These tests need git and the npm registry.
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchProgram } from "../support/drover.js";
import { CHECKOUT } from "../support/npm-start.js";

export const INSTALL_TIMEOUT_MS = 300_000;

/** Hides this checkout's tools, and what npm has told the script that runs the tests about it. */
export const OUTSIDE = {
  ...Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => /^npm_(package_|lifecycle_|config_(local_prefix|loglevel)$)/.test(name))
      .map((name) => [name, undefined]),
  ),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.endsWith("node_modules/.bin"))
    .join(":"),
};

/** Gives the output, and throws unless it succeeds. */
export async function succeed(cwd, command, ...args) {
  const { code, stdout, stderr } = await launchProgram(command, args, { cwd, env: OUTSIDE }).exited;
  if (code !== 0) throw new Error(`${[command, ...args].join(" ")} exited with ${code}:\n${stdout}${stderr}`);
  return { stdout, stderr };
}

export class Workbench {
  /** The space in its name is on purpose. */
  async open() {
    this.root = realpathSync(mkdtempSync(join(tmpdir(), "drover system-")));
    this.repository = this.path("repository");
    await this.#commitWorkingTree();
  }

  path(...parts) {
    return join(this.root, ...parts);
  }

  async clone() {
    await succeed(this.root, "git", "clone", "--quiet", this.repository, "clone");
    return this.path("clone");
  }

  close() {
    rmSync(this.root, { recursive: true, force: true });
  }

  /** So that what is tested includes changes that are not yet committed. */
  async #commitWorkingTree() {
    const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    const names = (await succeed(CHECKOUT, "git", ...listing)).stdout.split("\0");
    for (const name of names.filter((one) => one !== "" && existsSync(join(CHECKOUT, one))))
      cpSync(join(CHECKOUT, name), join(this.repository, name));
    const settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"];
    const git = (...args) => succeed(this.repository, "git", ...settings.flatMap((s) => ["-c", s]), ...args);
    await git("init", "--quiet");
    await git("add", "--all");
    await git("commit", "--quiet", "--message=Snapshot");
  }
}
