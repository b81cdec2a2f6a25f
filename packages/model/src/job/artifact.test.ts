import { expect } from "chai";
import { parseJob } from "../index.js";
import { sampleJob, writtenJob } from "../testing/index.js";
import { parseByteSize } from "../schema/index.js";
import { readArtifactSource, showArtifactSource } from "./artifact.js";

const jobWith = (artifact) => sampleJob("j", { task: { Artifacts: [artifact] } });
function problems(artifact) {
  const parsed = parseJob(writtenJob("j", { task: { Artifacts: [artifact] } }));
  return [...parsed.problems, ...parsed.warnings].map(({ message }) => message).join("\n");
}
const read = (source, options = {}, mode = "any") =>
  JSON.parse(JSON.stringify(readArtifactSource(source, options, mode)));

describe("an artifact block", () => {
  it("goes to local/, and keeps the name of a single file", () => {
    const stored = (artifact) =>
      jobWith({ GetterSource: "http://u:p@h/a/b.txt?sig=x/y", ...artifact }).TaskGroups[0].Tasks[0]
        .Artifacts[0];
    expect(stored({})).to.include({ RelativeDest: "local/", GetterMode: "any", GetterInsecure: false });
    expect(stored({ GetterMode: "file" }).RelativeDest).to.equal("local/b.txt");
    expect(stored({ RelativeDest: "" }).RelativeDest).to.equal("");
  });

  it("sends the server all of a query but its own options, as it was written", () => {
    const source = read(`https://h/a.zip//x/*?sig=a%2fb+c&archive=tgz&v=1&checksum=${"A".repeat(40)}`, {
      v: "2 &",
    });
    expect(source).to.deep.include({
      url: "https://h/a.zip?sig=a%2fb+c&v=2%20%26",
      subfolder: ["x", "*"],
      archive: { container: "tar", compression: "gz" },
      checksum: { algorithm: "sha1", hex: "a".repeat(40) },
    });
    expect(read("http://h/a.tar.gz", { archive: "false" })).to.not.have.property("archive");
  });

  it("reads every form of a repository", () => {
    for (const [source, url, subfolder = []] of [
      ["github.com/o/r", "https://github.com/o/r.git"],
      ["git::gitlab.com/o/r.git/a//b", "https://gitlab.com/o/r.git", ["a", "b"]],
      ["git@example.com:o/r.git//a", "ssh://git@example.com/o/r.git", ["a"]],
      ["git::ssh://me@example.com:22/r", "ssh://me@example.com:22/r"],
      ["git::https://u:p@example.com/r", "https://u:p@example.com/r"],
      ["git://example.com/r", "git://example.com/r"],
    ])
      expect(read(source), String(source)).to.deep.include({ protocol: "git", url, subfolder });
    expect(read("github.com/o/r?ref=v1&depth=1&sshkey=a+b/c=")).to.include({
      ref: "v1",
      depth: 1,
      sshKey: "a+b/c=",
    });
    expect(read("git::http://h/r.git/f", {}, "file")).to.deep.include({
      url: "http://h/r.git",
      subfolder: ["f"],
    });
  });

  it("reads every form of an S3 object", () => {
    for (const [source, region, endpoint] of [
      ["s3::https://s3.amazonaws.com/my.b/a/k", ""],
      ["s3::https://s3-eu-west-1.amazonaws.com/my.b/a/k", "eu-west-1"],
      ["s3.us-gov-west-1.amazonaws.com/my.b/a/k", "us-gov-west-1"],
      ["my.b.s3.amazonaws.com/a/k?region=eu-north-1", "eu-north-1"],
      ["my.b.s3-eu-west-1.amazonaws.com/a/k", "eu-west-1"],
      ["s3://my.b.s3.us-west-2.amazonaws.com/a/k", "us-west-2"],
      ["s3::http://127.0.0.1:9000/my.b/a/k", "", "http://127.0.0.1:9000/"],
    ]) {
      expect(read(source), source).to.include({ protocol: "s3", bucket: "my.b", key: "a/k", region });
      expect(read(source).endpoint, source).to.equal(endpoint);
    }
    expect(read("s3://b/a%20k")).to.include({ bucket: "b", key: "a k" });
  });

  it("is refused if it could reach the node's files or run a command, in words that repeat no secret", () => {
    for (const [GetterSource, expected, more] of [
      ...["/etc/passwd", "./x", "file:///etc", "file::/etc", "git::file:///r", "git::/r", "/${x}"].map(
        (source) => [source, "file on the node"],
      ),
      ["ext::sh -c id", 'cannot use "ext"'],
      ["git::ext::sh -c id", "not a valid URL"],
      ["git::--upload-pack=id", "not a valid URL"],
      ["git::ssh://-oProxyCommand=id/r", "not a name"],
      ["-oProxyCommand@h:r", "not a name"],
      ["git::ssh://u%60id%60@h/r", "plain user name"],
      ["git::http://u:hush%0a@h/r", "control character"],
      ["github.com/o/r?ref=--orphan", "ref must be"],
      ["github.com/o/r?depth=-1", "depth must be"],
      ["github.com/o/r?sshkey=hush!", "base64"],
      ["github.com/o/r?sshky=hush", 'Did you mean "sshkey"'],
      ["github.com/o/r//a/%2e%2e/..", 'cannot have ".."'],
      ["hg::http://${host}/r", 'cannot use "hg"'],
      ["example.com/hush", "must be a URL"],
      ["http://u:hush/@h/a", "not a valid URL"],
      ["s3::http://h/", "name a bucket"],
      ["http://h/a?filename=../x", 'cannot have ".."'],
      ["http://h/a?archive=rar", "archive must be"],
      ["http://h/a?checksum=file:/etc/hush", "followed by an http"],
      [`http://h/a?checksum=sha256:${"0".repeat(32)}`, "checksum must be"],
      ["http://h/a", "needs an archive", { GetterMode: "dir" }],
      ["http://h/a", "escapes allocation", { RelativeDest: "local/../../../x" }],
      ["http://h/a", "one line", { GetterHeaders: { a: "hush\r\nb: c" } }],
      ["github.com/o/r", "no effect with git", { GetterHeaders: { a: "hush" } }],
    ])
      expect(problems({ GetterSource, ...(more as object) }), GetterSource as string)
        .to.include(expected)
        .and.not.include("hush");
  });

  it("leaves to the node what has yet to be filled in", () => {
    expect(problems({ GetterSource: "${NOMAD_META_url}", RelativeDest: "../alloc/x" })).to.equal("");
    expect(problems({ GetterSource: "http://h:${NOMAD_PORT_a}/a" })).to.equal("");
    const GetterOptions = { checksum: "md5:${NOMAD_META_sum}", archive: "${NOMAD_META_kind}" };
    expect(problems({ GetterSource: "http://h/a//b", GetterOptions })).to.equal("");
  });

  it("is shown without its credentials or query", () => {
    expect(
      ["git::https://u:p@ss@h:1/@a/b?sshkey=k", "https://u:p/ss@h/a", "git@h:o/r#x"].map(showArtifactSource),
    ).to.eql(["git::https://h:1/@a/b", "https://...", "h:o/r"]);
  });

  it("has its limits written as Nomad's are", () => {
    expect(["0", "100GB", "1.5 KiB", "2m", "GB", "-1", "1iB"].map(parseByteSize)).to.eql([
      0,
      1e11,
      1536,
      2e6,
      undefined,
      undefined,
      undefined,
    ]);
  });
});
