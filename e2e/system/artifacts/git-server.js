// Repositories on loopback, served by git's own HTTP backend.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";

export class GitServer {
  /** Each `{url, authorization, response}`. */
  requests = [];
  #server = createServer((request, response) => void this.#answer(request, response));

  /** It asks for `login`, as "user:password", for any repository whose name starts with "private". */
  constructor(root, login) {
    this.root = root;
    this.login = login;
  }

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.host = `127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  git(name, ...args) {
    const who = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    return execFileSync("git", ["-C", join(this.root, name), ...who, ...args], { encoding: "utf8" }).trim();
  }

  /** Makes the repository if need be. `submodules` are `[url, commit]` by path. Gives the commit's ID. */
  commit(name, files, submodules = {}) {
    const sections = Object.entries(submodules).map(
      ([path, [url]]) => `[submodule "${path}"]\npath = ${path}\nurl = ${url}\n`,
    );
    for (const [path, content] of Object.entries({ ...files, ".gitmodules": sections.join("") })) {
      mkdirSync(dirname(join(this.root, name, path)), { recursive: true });
      writeFileSync(join(this.root, name, path), content);
    }
    this.git(name, "-c", "init.defaultBranch=main", "init", "-q");
    this.git(name, "add", ".");
    for (const [path, [, id]] of Object.entries(submodules))
      this.git(name, "update-index", "--add", "--cacheinfo", `160000,${id},${path}`);
    this.git(name, "commit", "-qm", "change");
    return this.git(name, "rev-parse", "HEAD");
  }

  async #answer(request, response) {
    const { url, method, headers } = request;
    this.requests.push({ url, authorization: headers.authorization, response });
    if (url.startsWith("/silent")) return;
    const [, host, rest] = /^\/moved-to\/([^/]+)(.*)/.exec(url) ?? [];
    if (host) return void response.writeHead(302, { location: `http://${host}${rest}` }).end();
    if (url.startsWith("/private") && headers.authorization !== `Basic ${btoa(this.login)}`)
      return void response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    const [PATH_INFO, QUERY_STRING = ""] = url.split("?");
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: this.root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: headers["git-protocol"],
      REQUEST_METHOD: method,
      CONTENT_TYPE: headers["content-type"],
      PATH_INFO,
      QUERY_STRING,
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    request.pipe(backend.stdin.on("error", () => {}));
    const reply = await buffer(backend.stdout);
    const end = reply.indexOf("\r\n\r\n");
    const fields = reply.toString("latin1", 0, end).split("\r\n");
    const { Status = "200", ...others } = Object.fromEntries(fields.map((field) => field.split(": ")));
    response.writeHead(parseInt(Status), others).end(reply.subarray(end + 4));
  }
}
