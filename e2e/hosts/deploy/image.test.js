import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { until } from "../../support/waiting.js";
import { succeed } from "../../system/workbench.js";
import { Docker } from "../../system/workloads/support/docker.js";
import { DEPLOY } from "../builds.js";

/** With no registry, the base is this machine's Node, the libraries that it needs, and busybox. */
const BASE = `set -e
  mkdir -p base/bin base/usr/bin base/tmp
  cp /bin/busybox base/bin/ && chroot base /bin/busybox --install -s /bin && ln -s /bin/env base/usr/bin/env
  cp "$0" base/bin/node
  ldd "$0" | grep -o '/[^ ]*' | xargs cp --parents --dereference --target-directory=base
  tar -C base -cf base.tar .`;

describe("deploy/Dockerfile", function () {
  this.timeout(180_000);
  const docker = new Docker();
  // A firewall of the daemon's would also come between the hosts.
  before(() => docker.start({ iptables: false, bridge: "none" }));
  after(() => docker.stop());

  it("builds on the base that it is given, and runs a server that stops in good order", async () => {
    const context = join(docker.root, "context");
    mkdirSync(context);
    cpSync(process.env.BUILD, join(context, "drover-0.0.0.tgz"));
    cpSync(join(DEPLOY, "Dockerfile"), join(context, "Dockerfile"));
    await succeed(docker.root, "sh", "-c", BASE, process.execPath);
    await docker.cli("import", join(docker.root, "base.tar"), "own-base");
    await docker.cli("build", "--network=none", "--build-arg=BASE=own-base", "--tag=drover", context);

    const agent = "agent -server -bootstrap-expect=1 -bind=127.0.0.1 -data-dir=/var/lib/drover".split(" ");
    await docker.cli("run", "--detach", "--network=none", "--name=server", "drover", ...agent);
    await until("a write", () => docker.cli("exec", "server", "drover", "var", "put", "a", "b=c"));
    await docker.cli("stop", "server");
    expect((await docker.inspect("server")).State.ExitCode).to.equal(0);
  });

  it("refuses to choose between two archives", async () => {
    const context = join(docker.root, "context");
    cpSync(process.env.BUILD, join(context, "drover-0.0.1.tgz"));
    const building = docker.cli("build", "--network=none", "--build-arg=BASE=own-base", context);
    expect((await rejection(building)).message).to.include("Name one archive");
  });
});
