// A real registry on loopback, which serves images of BusyBox. It has two doors, and only one asks for the password.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { launchProgram } from "../../../support/drover.js";
import { freePort } from "../../../support/ports.js";
import { until } from "../../../support/waiting.js";

export const ACCOUNT = { username: "ali", password: "open-sesame" };
const BCRYPTED = "$2b$04$droverdroverdroverdrouw85TYw4.ADCO06RiwbPe9ggQq.rtkTe";
const AUTHORIZATION = `Basic ${btoa(`${ACCOUNT.username}:${ACCOUNT.password}`)}`;
const TYPES = "application/vnd.docker";

const digestOf = (content) => `sha256:${createHash("sha256").update(content).digest("hex")}`;

export class Registry {
  /** Addresses, to put before an image's name. */
  open;
  locked;
  /** The name of each image that a daemon has asked for by its tag, in order. */
  pulls = [];
  #root = mkdtempSync(join(tmpdir(), "drover-registry-"));
  #doors = [];
  #process;
  #layer;
  #gate;

  async start() {
    const port = await freePort();
    const path = (name) => join(this.#root, name);
    writeFileSync(path("htpasswd"), `${ACCOUNT.username}:${BCRYPTED}\n`);
    const config = {
      version: "0.1",
      storage: { filesystem: { rootdirectory: path("data") } },
      http: { addr: `127.0.0.1:${port}` },
      auth: { htpasswd: { realm: "test", path: path("htpasswd") } },
    };
    writeFileSync(path("config.yml"), JSON.stringify(config));
    this.#process = launchProgram("docker-registry", ["serve", path("config.yml")]);
    this.open = await this.#door(port, { authorization: AUTHORIZATION });
    this.locked = await this.#door(port, {});
    const tar = busyboxTar(path("files"));
    this.#layer = { id: digestOf(tar), content: gzipSync(tar, { level: 1 }) };
    await until("the registry", async () => (await fetch(`http://${this.open}/v2/`)).ok);
    return this;
  }

  /** Gives its name at the open door. Each is a new image, unless it has the same `config` as another. */
  async publish(name, config = { Labels: { name } }, architecture = process.arch.replace("x64", "amd64")) {
    const [repository, tag] = name.split(":");
    const upload = async (mediaType, content) => {
      const { headers } = await this.#send("POST", `/v2/${repository}/blobs/uploads/`);
      const digest = digestOf(content);
      await this.#send("PUT", `${headers.get("location")}&digest=${digest}`, content);
      return { mediaType: `${TYPES}.${mediaType}`, size: content.length, digest };
    };
    const image = {
      os: "linux",
      architecture,
      config: { Env: ["PATH=/bin"], Cmd: ["sh"], ...config },
      rootfs: { type: "layers", diff_ids: [this.#layer.id] },
    };
    const manifest = {
      schemaVersion: 2,
      mediaType: `${TYPES}.distribution.manifest.v2+json`,
      config: await upload("container.image.v1+json", Buffer.from(JSON.stringify(image))),
      layers: [await upload("image.rootfs.diff.tar.gzip", this.#layer.content)],
    };
    await this.#send(
      "PUT",
      `/v2/${repository}/manifests/${tag}`,
      JSON.stringify(manifest),
      manifest.mediaType,
    );
    return `${this.open}/${name}`;
  }

  /** Holds back all downloads until the function that it gives is called. */
  stall() {
    let resume;
    this.#gate = new Promise((resolve) => (resume = resolve));
    return resume;
  }

  async stop() {
    for (const door of this.#doors) door.close().closeAllConnections();
    this.#process?.child.kill("SIGKILL");
    await this.#process?.exited;
    rmSync(this.#root, { recursive: true, force: true });
  }

  async #send(method, path, body, type = "application/octet-stream") {
    const answer = await fetch(new URL(path, `http://${this.open}`), {
      method,
      body,
      headers: { "content-type": type },
    });
    if (!answer.ok) throw new Error(`${method} ${path}: ${await answer.text()}`);
    return answer;
  }

  async #door(port, added) {
    const pass = async (asked, answer) => {
      const { method, url: path, headers } = asked;
      const [, repository, tag] = /^\/v2\/(.+)\/manifests\/([^:]+)$/.exec(path) ?? [];
      if (tag && method === "HEAD") this.pulls.push(`${repository}:${tag}`);
      if (method === "GET" && path.includes("/blobs/")) await this.#gate;
      const passed = request(
        { host: "127.0.0.1", port, method, path, headers: { ...headers, ...added } },
        (given) => given.pipe(answer.writeHead(given.statusCode, given.headers)),
      );
      asked.pipe(passed.on("error", () => answer.destroy()));
    };
    const door = createServer((asked, answer) => void pass(asked, answer));
    this.#doors.push(door);
    await once(door.listen(await freePort(), "127.0.0.1"), "listening");
    return `127.0.0.1:${door.address().port}`;
  }
}

function busyboxTar(folder) {
  for (const name of ["bin", "tmp"]) mkdirSync(join(folder, name), { recursive: true });
  copyFileSync("/bin/busybox", join(folder, "bin/busybox"));
  const applets = execFileSync("/bin/busybox", ["--list"], { encoding: "utf8" }).trim().split("\n");
  for (const name of applets.filter((one) => one !== "busybox"))
    symlinkSync("busybox", join(folder, "bin", name));
  return execFileSync("tar", ["-C", folder, "-c", "."], { maxBuffer: 64 << 20 });
}
