import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { compareText, millis } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { readArtifactSource } from "@drover/model";
import { expect } from "chai";
import { destinationOf } from "../files/destination.js";
import { tarWith, zipWith } from "../testing/archives.js";
import { realWorld } from "../testing/example-plugin.js";
import { scratchAllocation } from "../testing/scratch.js";
import { artifactFetcher } from "./fetcher.js";

const sum = (algorithm, content) => createHash(algorithm).update(content).digest("hex");
const link = (linkpath) => ({ type: "SymbolicLink", linkpath });
const redirectTo = (location) => (response) => response.writeHead(302, { location }).end();

describe("fetching an artifact", () => {
  let root, paths, servers, site;
  const read = (path) => fs.readFileSync(join(paths.local, path), "utf8");
  const list = () => fs.readdirSync(paths.local, { recursive: true }).sort(compareText);
  const failure = async (...args) => (await rejection(get(...args))).message;

  /** Its `pages` are contents, or functions that answer, by path. */
  async function serve() {
    const [pages, requests] = [{}, []];
    const server = createServer((request, response) => {
      requests.push(request);
      const page = pages[request.url.split("?")[0]];
      if (typeof page === "function") page(response, request);
      else response.writeHead(page === undefined ? 404 : 200).end(page);
    });
    servers.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { server, pages, requests, url: `http://127.0.0.1:${server.address().port}` };
  }

  function get(source, { to = "local/", mode = "any", options = {}, settings, signal, ...order } = {}) {
    const env = { HOME: root, PATH: root, ...settings?.env };
    const fetcher = artifactFetcher(realWorld, {
      stagingDir: join(root, "staging"),
      isMetadataDenied: true,
      ...settings,
      env,
    });
    return fetcher.fetch(
      {
        source: readArtifactSource(source.startsWith("/") ? site.url + source : source, options, mode),
        destination: destinationOf(to, paths, "none"),
        namesFile: mode === "file" && !to.endsWith("/"),
        mode,
        headers: {},
        user: "",
        ...order,
      },
      signal ?? new AbortController().signal,
    );
  }

  beforeEach(async () => {
    const scratch = await scratchAllocation();
    [root, paths, servers] = [scratch.root, scratch.folder.pathsOf("t"), []];
    site = await serve();
  });
  afterEach(() => {
    for (const server of servers) server.close().closeAllConnections();
    const staged = fs.readdirSync(join(root, "staging"));
    fs.rmSync(root, { recursive: true });
    expect(staged).to.eql([]);
  });

  it("saves a file under its own name, the option's or the destination's, ready to run", async () => {
    site.pages["/a%20b"] = "text";
    await get("/a%20b");
    await get("/a%20b?filename=named", { to: "local/x/y" });
    await get("/a%20b", { mode: "file", to: "local/exact" });
    expect(list()).to.eql(["a b", "exact", "x", "x/y", "x/y/named"]);
    expect([read("exact"), fs.statSync(join(paths.local, "exact")).mode & 0o777]).to.eql(["text", 0o755]);
    expect(await failure("/missing")).to.equal("bad response code: 404");
  });

  it("unpacks tar, gzip and zip, unless told not to", async () => {
    const zip = zipWith({
      "z/": { content: "" },
      "z/f": { content: "zipped", mode: 0o104750 },
      "z/l": { content: "f", mode: 0o120777 },
    });
    Object.assign(site.pages, {
      "/a.tgz": gzipSync(tarWith({ "d/t": "tarred" })),
      "/g.gz": gzipSync("gzipped"),
      "/z": zip,
    });
    for (const path of ["/a.tgz", "/g.gz", "/z?archive=zip", "/g.gz?archive=false"]) await get(path);
    await get("/a.tgz", { mode: "file", to: "local/only" });
    expect(list()).to.eql(["d", "d/t", "g", "g.gz", "only", "z", "z/f", "z/l"]);
    expect(["d/t", "g", "only", "z/l"].map(read)).to.eql(["tarred", "gzipped", "tarred", "zipped"]);
    expect(fs.statSync(join(paths.local, "z/f")).mode).to.equal(0o100750);
    expect(await failure("/z?archive=zip", { mode: "file", to: "local/two" })).to.include(
      "more than one file",
    );
  });

  it("reads a zip's names as macOS, Windows and Dropbox write them", async () => {
    const names = ["/", "/top", "naïve/日本", "back\\slash"];
    site.pages["/a.zip"] = zipWith(Object.fromEntries(names.map((name) => [name, { content: "" }])));
    await get("/a.zip");
    expect(list()).to.eql(["back", "back/slash", "naïve", "naïve/日本", "top"]);
  });

  it("says what is wrong with an archive, or which program it lacks", async () => {
    const tgz = gzipSync(tarWith({ a: "a" }));
    Object.assign(site.pages, {
      "/cut.tgz": tgz.subarray(0, -4),
      "/a.zip": zipWith({ f: { content: "f", crc: 1 } }),
      "/locked.zip": zipWith({ f: { content: "f", flags: 1 } }),
      "/page": "<html>",
    });
    expect(await failure("/cut.tgz")).to.include("not sound gzip");
    expect(await failure("/a.zip")).to.include('"f" is damaged');
    expect(await failure("/locked.zip")).to.equal('"f" is encrypted in the zip archive.');
    expect(await failure("/page?archive=zip")).to.include("not a zip file");
    expect(await failure("/page?archive=tar.xz")).to.equal(
      "It needs xz, which is not installed on this node.",
    );
  });

  it("takes one folder or file of an archive", async () => {
    const hard = { type: "Link", linkpath: "app-1/bin/run" };
    site.pages["/a.tar"] = tarWith({
      "app-1/bin/run": "run",
      "app-1/bin/too": hard,
      "app-1/doc": "doc",
      "etc/x": "",
    });
    await get("/a.tar//app-*/bin");
    await get("/a.tar//app-1/doc");
    expect(list()).to.eql(["doc", "run", "too"]);
    expect(await failure("/a.tar//*")).to.include("More than one path");
    expect(await failure("/a.tar//nope")).to.include("Nothing in it matches");
  });

  it("checks each kind of checksum, and puts nothing in place if it is wrong", async () => {
    const tar = tarWith({ inner: "" });
    const lines = {
      "/gnu": `${sum("md5", "x")}  other\n${sum("sha256", "text")} *./f\n`,
      "/bsd": `SHA1 (e) = ${sum("sha1", "x")}\rSHA1 (f) = ${sum("sha1", "text")}\r\n`,
    };
    Object.assign(site.pages, { "/f": "text", "/a.tar": tar, ...lines });
    for (const path of ["/f", "/a.tar"])
      expect(await failure(`${path}?checksum=md5:${sum("md5", "x")}`)).to.include("Checksums did not match");
    expect(await failure(`/a.tar?checksum=file:${site.url}/gnu`)).to.include("no line for this file");
    expect(list()).to.eql([]);
    const digests = ["md5", "sha1", "sha256", "sha512"].map((kind) => `${kind}:${sum(kind, "text")}`);
    const checksums = [...digests, `file:${site.url}/gnu`, `file:${site.url}/bsd`];
    for (const checksum of checksums) await get("/f", { options: { checksum } });
    site.pages["/f"] = "tampered";
    for (const checksum of checksums)
      expect(await failure("/f", { options: { checksum } })).to.include("did not match");
    expect(read("f")).to.equal("text");
  });

  it("follows redirects, but takes passwords and headers to no other origin", async () => {
    const other = await serve();
    other.pages["/c"] = "found";
    Object.assign(site.pages, {
      "/a": redirectTo("b"),
      "/b": redirectTo(`${other.url}/c`),
      "/loop": redirectTo("/loop"),
      "/local": redirectTo("file:///etc/passwd"),
    });
    await get(`${site.url.replace("//", "//me:p%40ss@")}/a`, { headers: { "X-Token": "t" } });
    const sent = [...site.requests, ...other.requests].map(({ headers }) => [
      headers.authorization,
      headers["x-token"],
    ]);
    const own = [`Basic ${btoa("me:p@ss")}`, "t"];
    expect([read("a"), sent]).to.eql(["found", [own, own, [undefined, undefined]]]);
    expect(await failure("/loop")).to.include("more than 10 times");
    expect(await failure("/local")).to.include("other than an http");
  });

  it("goes through the proxy of the agent's environment", async () => {
    site.pages["http://files.invalid/f"] = "proxied";
    await get("http://files.invalid/f", {
      settings: { env: { HTTP_PROXY: site.url.replace("//", "//u:p@") } },
    });
    expect([read("f"), site.requests[0].headers["proxy-authorization"]]).to.eql([
      "proxied",
      `Basic ${btoa("u:p")}`,
    ]);
  });

  it("keeps to the client's limits", async () => {
    Object.assign(site.pages, {
      "/stated": (response) => response.writeHead(200, { "content-length": 1001 }).flushHeaders(),
      "/unstated": (response) => response.write("x".repeat(1001)),
      "/stalled": (response) => response.write("x"),
      "/bomb.gz": gzipSync(Buffer.alloc(100_000)),
      "/many.zip": zipWith({ "a/": { content: "" }, "b/": { content: "" } }),
    });
    const settings = { HTTPMaxSize: "1kB", DecompressionSizeLimit: "99kB", DecompressionFileCountLimit: 1 };
    for (const path of ["/stated", "/unstated"])
      expect(await failure(path, { settings })).to.include("http_max_size, 1kB");
    expect(await failure("/bomb.gz", { settings })).to.include("limit of 99000 bytes");
    expect(await failure("/stalled", { settings: { HTTPReadTimeout: millis(30) } })).to.include(
      "http_read_timeout, 30ms",
    );
    expect(list()).to.eql([]);
    expect(await failure("/many.zip", { settings })).to.include("limit of 1 files");
  });

  it("leaves nothing of a download that is cut off or called off", async () => {
    site.pages["/cut"] = (response) =>
      response.writeHead(200, { "content-length": 9 }).write("x", () => response.destroy());
    expect(await failure("/cut")).to.include("closed before");
    const stop = new AbortController();
    site.pages["/slow"] = (response) => response.write("x", () => stop.abort(new Error("stopped")));
    expect(await failure("/slow", { signal: stop.signal })).to.equal("stopped");
    expect(list()).to.eql([]);
  });

  it("cannot be led out of the allocation by an archive's paths and links, or by a task's", async () => {
    const outside = join(root, "outside");
    fs.mkdirSync(outside);
    Object.assign(site.pages, {
      "/f": "f",
      "/up.zip": zipWith({ "../../../../outside/f": { content: "f" } }),
      "/link.zip": zipWith({ l: { content: outside, mode: 0o120777 }, "l/f": { content: "f" } }),
      "/up.tar": tarWith({ l: link("../../..") }),
      "/chain.tar": tarWith({ top: link("../.."), l: link("top/..") }),
    });
    expect(await failure("/up.zip")).to.include('has ".." in it');
    for (const path of ["/link.zip", "/up.tar", "/chain.tar"])
      expect(await failure(path)).to.include("could lead out");
    expect(await failure("/link.zip", { settings: { DisableArtifactInspection: true } })).to.include(
      "through a link",
    );
    fs.rmSync(paths.local, { recursive: true });
    fs.symlinkSync(outside, paths.local);
    expect(await failure("/f")).to.include("through a link");
    expect(fs.readdirSync(outside)).to.eql([]);
  });

  it("signs for the region that S3 names, reads every page of a listing, and repeats no secret", async () => {
    const page = (key, more = "") => `<R><EncodingType>url</EncodingType><Key>${key}</Key>${more}</R>`;
    site.pages["/b"] = (response, { url, headers }) => {
      if (!headers.authorization.includes("/eu-west-3/s3/"))
        response.writeHead(301, { "x-amz-bucket-region": "eu-west-3" }).end();
      else if (url.includes("continuation-token=a%26b")) response.end(page("d/e/two"));
      else response.end(page("d/o+n%2Be", "<NextContinuationToken>a&amp;b</NextContinuationToken>"));
    };
    const denied = (response) => response.writeHead(403).end("<Code>AccessDenied</Code><Token>hush</Token>");
    Object.assign(site.pages, { "/b/d/o%20n%2Be": "1", "/b/d/e/two": "2", "/b/private": denied });
    const options = { aws_access_key_id: "id", aws_access_key_secret: "hush", aws_access_token: "hush" };
    await get(`s3::${site.url}/b/d`, { options });
    expect(["o n+e", "e/two"].map(read)).to.eql(["1", "2"]);
    expect(await failure(`s3::${site.url}/b/private`, { options })).to.equal(
      "S3 answered 403 (AccessDenied).",
    );
    const settings = { env: { AWS_ENDPOINT_URL_S3: site.url } };
    expect(await failure("s3://b/private", { settings }))
      .to.include("no AWS credentials")
      .and.include("rules out env_aws");
  });

  describe("from S3, with no keys of its own", () => {
    /** The ID of the key that the request was signed with. */
    async function signerOf(source, env, settings = {}) {
      site.pages["/b/f"] = "";
      await get(source, { settings: { env: { AWS_ENDPOINT_URL: site.url, ...env }, ...settings } });
      return /Credential=(\w+)/.exec(site.requests.at(-1).headers.authorization)?.[1];
    }

    it("is signed with the agent's variables and files only if set_environment_variables lends them", async () => {
      const env = { AWS_ACCESS_KEY_ID: "variable", AWS_SECRET_ACCESS_KEY: "hush" };
      const keys = "aws_access_key_id = file\naws_secret_access_key = hush\n";
      fs.mkdirSync(join(root, ".aws"));
      fs.writeFileSync(join(root, ".aws/credentials"), `[default]\n${keys}[admin]\n${keys}`);
      for (const source of ["s3://b/f", `s3::${site.url}/b/f`]) {
        const lending = (SetEnvironmentVariables) => signerOf(source, env, { SetEnvironmentVariables });
        expect(await lending("")).to.equal(undefined);
        expect(await lending("AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY")).to.equal("variable");
        expect(await lending("HOME")).to.equal("file");
        expect(await failure(`${source}?aws_profile=admin`)).to.include("set_environment_variables");
      }
    });

    it("is signed with the instance's role, but not for a host that the job names", async () => {
      const metadata = await serve();
      const roles = "/latest/meta-data/iam/security-credentials/";
      Object.assign(metadata.pages, {
        "/latest/api/token": "token",
        [roles]: "node",
        [`${roles}node`]: JSON.stringify({ AccessKeyId: "role", SecretAccessKey: "hush", Token: "hush" }),
      });
      const onEc2 = [{ AWS_ENV_URL: metadata.url }, { isMetadataDenied: false }];
      expect(await signerOf("s3://b/f", ...onEc2)).to.equal("role");
      expect(await signerOf(`s3::${site.url}/b/f`, ...onEc2)).to.equal(undefined);
    });
  });
});
