// An operator's day, through a client's pages, on three servers.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { launchBrowser, openTab } from "./browser.js";

const jobFile = (release) => `job "web" {
  group "app" {
    count = 2
    update {
      canary           = 1
      min_healthy_time = "1s"
    }
    migrate { min_healthy_time = "1s" }
    task "main" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", "for i in $(seq 3000); do echo ${release} line $i; sleep 0.2; done"]
      }
      resources {
        cpu    = 10
        memory = 64
      }
    }
  }
}
`;

describe("the web pages, for an operator", function () {
  this.timeout(120_000);
  const cluster = new Cluster();
  const answers = [];
  let browser, tab, page;
  const running = async () => (await cluster.allocations("web", "running", 2))[0];
  const version = async () => (await cluster.get("/v1/job/web")).Version;

  async function submit(text) {
    await page.getByLabel("Job file").fill(text);
    await tab.button("Plan").click();
    await tab.button("Run").waitFor();
  }

  before(async () => {
    [browser] = await Promise.all([launchBrowser(), cluster.start({ servers: 3, clients: 2 })]);
    tab = await openTab(browser, cluster.clients[0].url);
    ({ page } = tab);
    page.on("dialog", (dialog) => void dialog[answers.shift() ?? "accept"]());
  });
  afterEach(function () {
    return tab.settle(this.currentTest);
  });
  after(async () => {
    await browser?.close();
    await cluster.stop();
  });

  it("say that nothing is wrong with a new cluster, and that it has no jobs", async () => {
    await page.goto("/");
    await tab.sees("Nothing is wrong");
    await tab.sees("Live", "header");
    await tab.link("Jobs").click();
    await tab.sees("There are no jobs yet.");
  });

  it("show a job file's mistakes on their lines", async () => {
    await tab.button("Run a Job").click();
    await page.getByLabel("Job file").fill(jobFile("first").replace("memory =", "memroy ="));
    await tab.button("Plan").click();
    const marked = page.locator(".mistaken");
    expect(await marked.getAttribute("data-line")).to.equal("17");
    expect(await marked.locator("em").textContent()).to.match(/"memroy".*Did you mean "memory"/);
    expect(tab.complaints.splice(0).join()).to.match(/^Failed to load resource.* 400 .*jobs\/parse[^,]*$/);
  });

  it("open a job file however it was saved", async () => {
    const path = join(cluster.root, "web.hcl");
    writeFileSync(path, `\ufeff${jobFile("first").replaceAll("\n", "\r\n")}`, "utf16le");
    await page.getByLabel("Open a File").setInputFiles(path);
    await until(
      "the text",
      async () => (await page.getByLabel("Job file").inputValue()) === jobFile("first"),
    );
  });

  it("plan a job, run it, and watch it roll", async () => {
    await submit(jobFile("first"));
    await tab.sees("2 placed");
    expect(await cluster.get("/v1/jobs")).to.eql([]);
    await tab.button("Run").click();
    await page.waitForURL("/ui/jobs/web@default");
    await tab.sees("2 of 2 healthy");
    await tab.sees("successful");
  });

  it("show what an edit changes, and promote its canary", async () => {
    await tab.button("Edit").click();
    expect(await page.getByLabel("Job file").inputValue()).to.equal(jobFile("first"));
    await submit(jobFile("second"));
    await tab.sees("forces create/destroy update");
    await tab.button("Run").click();
    await tab.sees("awaits promotion");
    await tab.button("Promote Canaries").click();
    await tab.sees("successful");
    await tab.sees("2 running");
  });

  it("follow a task's logs", async () => {
    await page.goto(`/ui/allocations/${(await running()).ID}`);
    await tab.link("Logs").click();
    await tab.sees("second line 1");
    const last = Number(/(\d+)\s*$/.exec(await page.getByRole("log").textContent())[1]);
    await tab.sees(`second line ${last + 3}`);
    await tab.button("stderr").click();
    await tab.sees("Nothing has been written to stderr yet.");
  });

  it("run a command in the terminal, in colour and at its size", async () => {
    await tab.link("Terminal").click();
    await tab.button("Connect").click();
    await tab.sees("#", ".xterm-rows");
    await page.keyboard.type(
      "echo $((6 * 7))-$NOMAD_TASK_NAME-é; printf '\\033[38;2;1;2;3m%s\\033[0m\\n' $(stty size | tr ' ' x); exit 3\n",
    );
    await tab.sees("42-main-é", ".xterm-rows");
    await tab.sees("It exited with code 3.");
    const size = page.locator(".xterm-rows span", { hasText: /^\d+x1\d\d$/ });
    expect(await size.evaluate((span) => getComputedStyle(span).color)).to.equal("rgb(1, 2, 3)");
  });

  it("browse a task's files, and download one", async () => {
    await page.goto(`/ui/allocations/${(await running()).ID}?tab=files`);
    for (const name of ["alloc/", "logs/", "main.stdout.0"]) await tab.link(name).click();
    await tab.sees("second line 1");
    const [download] = await Promise.all([page.waitForEvent("download"), tab.button("Download").click()]);
    expect(readFileSync(await download.path(), "utf8")).to.match(/^second line 1\n/);
  });

  it("show a task's used and reserved memory in binary units", async () => {
    await page.goto(`/ui/allocations/${(await running()).ID}`);
    await tab.sees(/^[\d.]+ [KM]iB \/ 64 MiB$/);
    await tab.sees(/of 64 MiB reserved/);
  });

  it("restart a task and an allocation, and stop one, each after a yes that names it", async () => {
    const { ID } = await running();
    const restarts = async () => (await cluster.get(`/v1/allocation/${ID}`)).TaskStates.main.Restarts;
    await page.goto(`/ui/allocations/${ID}/main`);
    await tab.button("Restart Task").click();
    await page.keyboard.press("Escape");
    await tab.confirm("Restart Task");
    await until("one restart", async () => (await restarts()) === 1);
    await tab.link(ID.slice(0, 8)).click();
    await tab.confirm("Restart Alloc");
    await until("two", async () => (await restarts()) === 2);
    await tab.confirm("Stop Alloc");
    await tab.sees("Replaced by");
  });

  it("fail a deployment, and revert to a version whose differences they show", async () => {
    const Job = await cluster.get("/v1/job/web");
    Job.TaskGroups[0].Tasks[0].Env = { RELEASE: "third" };
    await cluster.register(Job);
    await page.goto("/ui/jobs/web@default");
    await tab.confirm("Fail Deployment");
    await tab.sees("Deployment marked as failed");
    await tab.link("Overview").click();
    await tab.sees("Deployment marked as failed");
    await tab.link("web").click();
    await tab.link("Versions").click();
    await tab.sees('Env[RELEASE]: "third"');
    await tab.confirm("Revert Version");
    await tab.sees("Version 3");
    expect((await cluster.get("/v1/job/web")).TaskGroups[0].Tasks[0].Env).to.eql({});
  });

  it("drain a node, and stop a drain", async () => {
    const { NodeID } = await running();
    const held = shellJob("held", IDLE, { type: "batch" });
    await cluster.register({ ...held, Constraints: [{ LTarget: "${node.unique.id}", RTarget: NodeID }] });
    await cluster.allocations("held");
    await page.goto(`/ui/clients/${NodeID}`);
    await tab.confirm("Drain Client");
    await tab.sees("It began to drain");
    await until("web to move", async () =>
      (await cluster.allocations("web", "running", 2)).every((one) => one.NodeID !== NodeID),
    );
    await tab.confirm("Stop Drain");
    await tab.button("Mark Ineligible").click();
    await tab.sees("ineligible", ".heading");
    await tab.button("Mark Eligible").click();
    await tab.sees("ready", ".heading");
  });

  it("scale, stop and start a job", async () => {
    await page.goto("/ui/jobs/web@default");
    await tab.button("Scale Group").click();
    await page.getByLabel("New count").fill("3");
    await page.keyboard.press("Enter");
    await tab.sees("3 running");
    await tab.confirm("Stop Job");
    await tab.sees("stopped", ".heading");
    const before = await version();
    await tab.confirm("Start Job");
    await tab.sees("3 running");
    expect(await version()).to.equal(before + 1);
    // The version that was reverted to may have come with no text.
    expect(tab.complaints.splice(0).filter((one) => !/404.*\/submission/.test(one))).to.eql([]);
  });

  it("edit a job with the flags that it was run with, and offer to keep what was scaled or say what is replaced", async () => {
    const input = `variable "peer" { type = string }\n${jobFile("${var.peer}").replace('"web"', '"flagged"')}`;
    const run = await cluster.server.drover(["job", "run", "-detach", "-var", "peer=[::1]:80", "-"], {
      input,
    });
    expect(run.code, run.stderr).to.equal(0);
    await page.goto("/ui/jobs/flagged@default/edit");
    expect(await page.getByLabel("-var peer").inputValue()).to.equal("[::1]:80");
    const Job = await cluster.get("/v1/job/flagged");
    Job.TaskGroups[0].Count = 0;
    await cluster.register(Job);
    await page.getByLabel("-var peer").fill("[::2]:80");
    await tab.button("Plan").click();
    await tab.sees("The job has been changed since you began to edit.");
    await tab.sees("The count of app goes from 0 to 2.");
    await tab.button("Keep the Current Counts").click();
    await tab.button("Keep the Current Counts").waitFor({ state: "detached" });
    await tab.button("Run").click();
    await page.waitForURL("/ui/jobs/flagged@default");
    const [{ Count, Tasks }] = (await cluster.get("/v1/job/flagged")).TaskGroups;
    expect([Count, Tasks[0].Config.args[1].includes("[::2]:80")]).to.eql([0, true]);
  });

  it("ask before a link or the back button loses what was typed, and keep it through a proxy's error", async () => {
    await tab.link("Jobs").click();
    await tab.button("Run a Job").click();
    await page.getByLabel("Job file").fill("typed");
    answers.push("dismiss", "dismiss");
    await tab.link("Clients").click();
    await page.evaluate(() => history.back());
    await until("both questions", () => answers.length === 0);
    await page.waitForURL("/ui/jobs/run");

    await page.route("**/v1/acl/rights*", (route) => route.fulfill({ status: 502 }), { times: 1 });
    const recovered = page.waitForResponse((one) => one.url().includes("/acl/rights") && one.ok());
    await tab.button("Plan").click();
    await recovered;
    expect(await page.getByLabel("Job file").inputValue()).to.equal("typed");
    expect(tab.complaints.splice(0).filter((one) => !/ (502|400) /.test(one))).to.eql([]);
  });

  it("follow Nomad's links to tabs, and refuse one for another region", async () => {
    await page.goto("/ui/jobs/web@default/versions?region=global");
    await tab.sees("Version 3");
    await page.goto("/ui/jobs/web@default?region=europe");
    await tab.sees("That link is for the region europe");
    expect(await tab.button("Stop Job").count()).to.equal(0);
  });

  it("dispatch a job, and list the child with its parent", async () => {
    const job = shellJob("greet", "echo $NOMAD_META_who; cat local/in", {
      type: "batch",
      task: { DispatchPayload: { File: "in" } },
    });
    await cluster.register({ ...job, ParameterizedJob: { MetaRequired: ["who"] } });
    await page.goto("/ui/jobs/greet");
    await tab.button("Dispatch Job").click();
    await page.getByLabel("who").fill("Zoë");
    await page.getByLabel("Payload").fill("naïve");
    await tab.button("Yes, Dispatch Job").click();
    await tab.sees("1 complete");
    await page.locator("td .id").click();
    await tab.link("Logs").click();
    await tab.sees(/^Zoë\snaïve$/);
    await page.goto("/ui/jobs/greet@default");
    await tab.sees(/^greet\/dispatch-/);
  });

  it("make, hide, edit and delete a variable, and overwrite no other's change", async () => {
    await page.goto("/ui/variables");
    await tab.button("New Variable").click();
    for (const [label, text] of [
      ["Path", "db/main"],
      ["Key", "password"],
      ["Value", "hunter2"],
    ])
      await page.getByLabel(label).fill(text);
    await tab.button("Save").click();
    await tab.sees("••••••••");
    expect(await page.content()).to.not.include("hunter2");
    await page.getByLabel("Show values").check();
    await tab.sees("hunter2");

    await tab.button("Edit").click();
    await cluster.server.api("PUT", "/v1/var/db/main", { Items: { password: "theirs" } });
    await tab.button("Save").click();
    await tab.sees("Nothing was overwritten.", "body");
    await tab.button("Cancel").click();
    await tab.sees("theirs");
    await tab.confirm("Delete Variable");
    await tab.sees("There are no variables");
    expect(tab.complaints.splice(0).filter((one) => !/409.*db%2Fmain/.test(one))).to.eql([]);
  });

  it("find a job, and an allocation by the start of its ID, from the keyboard", async () => {
    const [{ ID }] = await cluster.allocations("held");
    for (const [text, path] of [
      ["hel", "/ui/jobs/held@default"],
      [ID.slice(0, 8), `/ui/allocations/${ID}`],
    ]) {
      await page.keyboard.press("/");
      await page.keyboard.type(text);
      await page.getByRole("option", { selected: true }).and(page.locator("a")).waitFor();
      await page.keyboard.press("Enter");
      await page.waitForURL(path);
    }
  });

  it("ask what-if, rebalance, and see what a job waits for", async () => {
    await page.goto("/ui/capacity");
    await page.getByLabel("Lose each in turn").fill("node.datacenter");
    await tab.button("Simulate").click();
    await tab.sees("Some allocations would not fit.");
    await tab.sees("Why held would not fit");

    const [{ ID: id, Name }] = await cluster.get("/v1/nodes");
    const mark = (Eligibility) => cluster.server.api("PUT", `/v1/node/${id}/eligibility`, { Eligibility });
    await mark("ineligible");
    const Affinities = [{ LTarget: "${node.unique.id}", RTarget: id, Weight: 100 }];
    await cluster.server.exits(
      0,
      "job run -",
      shellJob("homesick", IDLE, { group: { Affinities, Migrate: { MinHealthyTime: 1e6 } } }),
    );
    await mark("eligible");
    await tab.link("Rebalance").click();
    await tab.button("Dry Run").click();
    await tab.sees("homesick.app[0]");
    await tab.confirm("Rebalance");
    await tab.sees("The latest: 1 allocation moved");
    await tab.sees("complete");
    expect((await cluster.allocations("homesick"))[0].NodeName).to.equal(Name);

    await cluster.register({ ...shellJob("follower", IDLE), DependsOn: [{ Job: "held" }] });
    await page.goto("/ui/jobs/follower@default");
    await tab.sees('Waiting: job "held" has not completed yet.');
    await tab.link("held: complete").click();
    await page.waitForURL("/ui/jobs/held@default");
  });

  it("recover by themselves when the leader is killed, and when their own agent is", async () => {
    await page.goto("/ui/servers");
    await tab.sees("1 more server");
    const leader = await cluster.leader();
    await leader.kill();
    await page
      .getByRole("row", { name: leader.name })
      .getByText(/failed|unhealthy/)
      .waitFor();
    await page.getByRole("row", { name: "leader" }).filter({ hasNotText: leader.name }).waitFor();
    await tab.link("Jobs").click();
    await tab.sees("web");
    await cluster.register(shellJob("after-election", IDLE));
    await page
      .getByRole("row", { name: "after-election" })
      .getByText("1 running")
      .waitFor({ timeout: 20_000 });

    await cluster.clients[0].kill();
    await tab.sees("What you see may be out of date.");
    await tab.sees("after-election");
    await cluster.register(shellJob("while-away", IDLE));
    await cluster.clients[0].start();
    await tab.sees("while-away");
    await tab.sees("Live", "header");
    expect(tab.complaints.splice(0).filter((one) => !one.startsWith("Failed to load resource"))).to.eql([]);
  });
});
