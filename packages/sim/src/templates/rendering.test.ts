import { seconds } from "@drover/base";
import { expect } from "chai";
import { story } from "../story.js";
import {
  envTemplate,
  eventsOf,
  filesOf,
  folderOf,
  launch,
  put,
  runsOf,
  template,
  valueAt,
  valuesOf,
} from "./fixtures.js";

const SMALL = { servers: 1, clients: 1 };
const PATH = "nomad/jobs/web";
const OWN = valueAt(PATH);
const RANDOM = "{{ sprig_randInt 0 1000000000 }}";
const NO_RETRY = { group: { ReschedulePolicy: { Attempts: 0, Unlimited: false } } };

async function change(cluster, value, time = "3s") {
  await put(cluster, PATH, value);
  await cluster.advance(time);
}

async function restartAgent(cluster, meanwhile = async () => {}) {
  cluster.clients[0].crash();
  await meanwhile();
  cluster.clients[0].start();
  await cluster.advance("5s");
}

describe("a task's templates", () => {
  it(
    "hold it back until their data exists, and say what they wait for",
    story(SMALL, async (cluster) => {
      await launch(cluster, "web", [template(OWN + [1, 2, 3].map((n) => valueAt(`v${n}`)).join(""))]);
      expect(eventsOf(cluster, "web").at(-1)).to.equal(
        "Template: Missing: nomad.var.block(nomad/jobs/web@default.global), nomad.var.block(v1@default.global), " +
          "nomad.var.block(v2@default.global), and 1 more",
      );
      for (const path of ["v1", "v2", "v3"]) await put(cluster, path, path);
      await cluster.advance("1m");
      expect([cluster.tasks, eventsOf(cluster, "web").at(-1)]).to.eql([
        [],
        "Template: Missing: nomad.var.block(nomad/jobs/web@default.global)",
      ]);
      await change(cluster, "own", "100ms");
      expect(filesOf(cluster, "web")).to.eql(["ownv1v2v3"]);
    }),
  );

  it(
    "restart it once for several changes, outside its restart policy, and only if a text differs",
    story(SMALL, async (cluster) => {
      await change(cluster, "a");
      await put(cluster, "other", "x");
      const other = template(valueAt("other"), { DestPath: "local/other" });
      await launch(cluster, "web", [envTemplate("web"), other], { task: { RestartPolicy: { Attempts: 0 } } });
      await put(cluster, "other", "y");
      await put(cluster, PATH, "b");
      await change(cluster, "c");
      expect([valuesOf(runsOf(cluster, "web")), filesOf(cluster, "web", "local/other")]).to.eql([
        ["a", "c"],
        ["y"],
      ]);
      expect(eventsOf(cluster, "web")).to.include(
        "Restart Signaled: Template with change_mode restart re-rendered",
      );
      await change(cluster, { value: "c", unread: "1" });
      expect(runsOf(cluster, "web")).to.have.length(2);
    }),
  );

  it(
    "do not restart it again and again for its own service, which each restart takes out for a moment",
    story({ ...SMALL, machine: { script: () => ({ stopMs: 200 }) } }, async (cluster) => {
      const peers = template('{{ range nomadService "web" }}{{ .AllocID }}{{ end }}');
      await launch(cluster, "web", [peers], { task: { Services: [{ Name: "web", Provider: "nomad" }] } });
      await cluster.advance("10s");
      expect([runsOf(cluster, "web").length, filesOf(cluster, "web")]).to.eql([
        2,
        [cluster.allocations("web")[0].ID],
      ]);
    }),
  );

  it(
    "take their source from a file, even one in UTF-16 or one that they replace",
    story(SMALL, async (cluster) => {
      const SourcePath = "local/conf";
      const [{ disk }] = cluster.clients;
      const folderFor = disk.folderOf.bind(disk);
      disk.folderOf = (id) => {
        const folder = folderFor(id);
        if (!folder.exists)
          void folder.putFile(["main", SourcePath], Buffer.from('\ufeffé {{ "{{" }}', "utf16le"));
        return folder;
      };
      await launch(cluster, "web", [template("", { SourcePath })]);
      await restartAgent(cluster);
      expect([filesOf(cluster, "web"), runsOf(cluster, "web").length]).to.eql([["é {{"], 1]);
    }),
  );

  it(
    "wait for data to be still, but no longer than their maximum, and then for the splay",
    story(SMALL, async (cluster) => {
      await change(cluster, "0");
      const slow = { Wait: { Min: "3s", Max: "10s" }, Splay: "1h" };
      await launch(cluster, "web", [template(OWN, slow)]);
      for (let i = 1; i <= 4; i++) await change(cluster, String(i), "2s");
      expect(filesOf(cluster, "web")).to.eql(["0"]);
      await change(cluster, "5", "2500ms");
      expect([filesOf(cluster, "web"), runsOf(cluster, "web").length]).to.eql([["5"], 1]);
      await cluster.advance("1h");
      expect(runsOf(cluster, "web")).to.have.length(2);
    }),
  );

  it(
    "send each signal once, run their scripts, or do nothing, by their change_mode",
    story(SMALL, async (cluster) => {
      await change(cluster, "a");
      const by = (DestPath, more) => template(OWN, { DestPath, ...more });
      await launch(cluster, "web", [
        by("local/1", { ChangeMode: "signal" }),
        by("local/2", { ChangeMode: "signal", ChangeSignal: "SIGHUP" }),
        by("local/3", { ChangeMode: "signal", ChangeSignal: "SIGUSR1" }),
        by("local/4", {
          ChangeMode: "script",
          ChangeScript: { Command: "${NOMAD_TASK_NAME}.sh", Args: ["-x"] },
        }),
        by("local/conf", { ChangeMode: "noop" }),
        by("local/once", { Once: true }),
      ]);
      await change(cluster, "b");
      const [run, ...others] = runsOf(cluster, "web");
      expect([run.signals, run.executions.map(({ command }) => command.argv), others]).to.eql([
        ["SIGHUP", "SIGUSR1"],
        [["main.sh", "-x"]],
        [],
      ]);
      expect([filesOf(cluster, "web"), filesOf(cluster, "web", "local/once")]).to.eql([["b"], ["a"]]);
      expect(eventsOf(cluster, "web").at(-1)).to.include("Template successfully ran script");
    }),
  );

  for (const FailOnError of [false, true])
    it(
      `give up on a script at its timeout, with fail_on_error = ${FailOnError}`,
      story(SMALL, async (cluster) => {
        await change(cluster, "a");
        const ChangeScript = { Command: "reload", Timeout: "2s", FailOnError };
        await launch(cluster, "web", [template(OWN, { ChangeMode: "script", ChangeScript })], NO_RETRY);
        cluster.tasks[0].exec = () => new Promise(() => {});
        await change(cluster, "b", "5s");
        expect(eventsOf(cluster, "web").join()).to.include("on change but it timed out after 2s");
        expect(cluster.statuses("web")).to.eql([FailOnError ? "failed" : "running"]);
      }),
    );

  it(
    "give their variables to its config, services and commands, and to no event, log or store",
    story(SMALL, async (cluster) => {
      const [client] = cluster.clients;
      await change(cluster, "hunter2");
      const Services = [{ Name: "web", Provider: "nomad", Tags: ["${TAG}"] }];
      const task = { Config: { command: "${VALUE}" }, Env: { VALUE: "overridden" }, Services };
      const tag = template("TAG=blue", { DestPath: "secrets/tag", Envvars: true });
      await launch(cluster, "web", [envTemplate("web"), tag], { task });
      expect([cluster.tasks[0].spec.config.command, valuesOf(cluster.tasks)]).to.eql([
        "hunter2",
        ["hunter2"],
      ]);

      // With no server to ask.
      cluster.servers[0].crash();
      client.crash();
      client.start();
      await cluster.clock.advance(2000);
      cluster.tasks[0].exit(1);
      client.driver.script = ({ config }) => {
        client.driver.script = () => ({});
        throw new Error(`cannot find ${config.command}`);
      };
      await cluster.clock.advance(45_000);
      expect(valuesOf(cluster.tasks)).to.eql(["hunter2"]);

      cluster.servers[0].start();
      await cluster.advance("10s");
      expect((await cluster.ask("services.read", { params: { name: "web" } }))[0].Tags).to.eql(["blue"]);
      expect(eventsOf(cluster, "web")).to.include("Driver Failure: cannot find ${VALUE}");
      const kept = [...cluster.trace, ...eventsOf(cluster, "web")];
      for await (const [, bytes] of client.store.entries({ from: "", to: "~" }))
        kept.push(Buffer.from(bytes).toString());
      expect(kept.filter((text) => text.includes("hunter2"))).to.eql([]);
    }),
  );

  for (const [text, problem, more] of [
    ['{{ plugin "true" }}', "function is disabled"],
    ['{{ writeToFile "a" "" "" "0644" "x" }}', "function is disabled"],
    ['{{ key "a" }}', "this node has no Consul"],
    ['{{ secret "a" }}', "the task has no vault block"],
    ['{{ service "a" }}', "serve_consul_services"],
    ['{{ nomadVar "a@default.mars" }}', "no path to another region"],
    ['{{ file "local/none" }}', "no such file"],
    ['{{ file "../other/secrets/a" }}', "is outside the task's folder"],
    ['{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', "at most"],
    ["{{ range 1025 }}{{ nomadVarExists (print .) }}{{ end }}", "can watch at most 1024 things"],
    ["", 'its source "local/none" does not exist', { SourcePath: "local/none" }],
    ["x", "is outside the task's folder", { DestPath: "../other/a" }],
    ["A=1\ntop secret", "environment variables from it: error on line 2: missing =", { Envvars: true }],
  ])
    it(
      `fail it for good, and not the agent: ${problem as string}`,
      story(SMALL, async (cluster) => {
        await launch(cluster, "web", [template(text, more)], NO_RETRY);
        await cluster.until("it to fail", () => cluster.statuses("web").join() === "failed");
        expect(eventsOf(cluster, "web").find((one) => one.startsWith("Killing: Template failed"))).to.include(
          problem,
        );
        expect([runsOf(cluster, "web"), eventsOf(cluster, "web").join().includes("Sibling")]).to.eql([
          [],
          false,
        ]);
      }),
    );

  it(
    "call just the functions that the client's own list allows",
    story({ ...SMALL, machine: { templates: { deniedFunctions: ["env"] } } }, async (cluster) => {
      await launch(cluster, "web", [template('{{ writeToFile "local/side" "" "" "0644" "x" }}')]);
      await launch(cluster, "denied", [template('{{ env "A" }}')], NO_RETRY);
      expect(filesOf(cluster, "web", "local/side")).to.eql(["x"]);
      expect(eventsOf(cluster, "denied").join()).to.include("function is disabled");
    }),
  );

  it(
    "keep their file when its data is deleted, and fail it when its data breaks them",
    story(SMALL, async (cluster) => {
      await change(cluster, "a");
      await launch(cluster, "web", [envTemplate("web")], NO_RETRY);
      await cluster.ask("variables.delete", { params: { path: PATH } });
      await cluster.advance("1m");
      expect([filesOf(cluster, "web"), runsOf(cluster, "web").length]).to.eql([["VALUE=a"], 1]);
      await change(cluster, "it's");
      expect([cluster.statuses("web"), cluster.tasks]).to.eql([["failed"], []]);
    }),
  );

  it(
    "follow a file, even one that a later template has yet to write",
    story(SMALL, async (cluster) => {
      const reader = template('<{{ file "local/base" }}>', { ChangeMode: "signal" });
      await launch(cluster, "web", [reader, template(OWN, { DestPath: "local/base", ChangeMode: "noop" })]);
      await change(cluster, "a");
      expect(filesOf(cluster, "web")).to.eql(["<a>"]);
      const [run] = cluster.tasks;
      folderOf(cluster, run.spec.allocationId).delete("main/local/base");
      await cluster.advance("3s");
      folderOf(cluster, run.spec.allocationId).append("main/local/base", "b");
      await cluster.advance("3s");
      expect([filesOf(cluster, "web"), run.signals]).to.eql([["<b>"], ["SIGHUP"]]);
    }),
  );

  for (const RenderTemplates of [false, true])
    it(
      `${RenderTemplates ? "undo" : "keep"} its own edits when it restarts, with render_templates = ${RenderTemplates}`,
      story(SMALL, async (cluster) => {
        await launch(cluster, "web", [template("text")], {
          task: { RestartPolicy: { RenderTemplates, Delay: "1s" } },
        });
        folderOf(cluster, cluster.tasks[0].spec.allocationId).append("main/local/conf", " edited");
        cluster.tasks[0].exit(1);
        await cluster.advance("5s");
        expect(filesOf(cluster, "web")).to.eql([RenderTemplates ? "text" : "text edited"]);
      }),
    );

  it(
    "are rendered when its phase comes, and are let go when it has ended",
    story(
      { ...SMALL, machine: { script: ({ taskName }) => (taskName === "main" ? {} : { exitAfterMs: 100 }) } },
      async (cluster) => {
        await change(cluster, "a");
        const task = (Name, Hook) => ({
          Name,
          Driver: "raw_exec",
          Config: { command: "x" },
          ...(Hook && { Lifecycle: { Hook }, Templates: [envTemplate("web")] }),
        });
        const Tasks = [task("init", "prestart"), task("main"), task("clean", "poststop")];
        await launch(cluster, "web", [], { group: { Tasks } });
        await change(cluster, "b");
        await cluster.ask("jobs.stop", { params: { id: "web" } });
        await cluster.advance("3s");
        expect([valuesOf(runsOf(cluster, "web")), cluster.statuses("web")]).to.eql([
          ["a", undefined, "b"],
          ["complete"],
        ]);
      },
    ),
  );

  it(
    "go on through an update in place, and do not restart it while it shuts down",
    story(SMALL, async (cluster) => {
      await change(cluster, "a");
      await launch(cluster, "web", [envTemplate("web")]);
      await launch(cluster, "web", [envTemplate("web")], { task: { ShutdownDelay: seconds(30) } });
      await change(cluster, "b");
      await cluster.ask("jobs.stop", { params: { id: "web" } });
      await change(cluster, "c", "1m");
      expect([valuesOf(runsOf(cluster, "web")), cluster.statuses("web")]).to.eql([["a", "b"], ["complete"]]);
    }),
  );
});

describe("an agent that is restarted", () => {
  it(
    "restarts no task whose data is the same, even if its text never is, and goes on watching",
    story(SMALL, async (cluster) => {
      await change(cluster, "a");
      await launch(cluster, "web", [
        envTemplate("web"),
        template(OWN + RANDOM, { DestPath: "local/random" }),
      ]);
      const before = filesOf(cluster, "web", "local/random");
      await restartAgent(cluster);
      expect([valuesOf(runsOf(cluster, "web")), filesOf(cluster, "web", "local/random")]).to.eql([
        ["a"],
        before,
      ]);
      await change(cluster, "b");
      expect(valuesOf(runsOf(cluster, "web"))).to.eql(["a", "b"]);
    }),
  );

  it(
    "acts on what changed while it was away",
    story(SMALL, async (cluster) => {
      await change(cluster, "a");
      await launch(cluster, "web", [envTemplate("web")]);
      await restartAgent(cluster, () => put(cluster, PATH, "b"));
      expect(valuesOf(runsOf(cluster, "web"))).to.eql(["a", "b"]);
    }),
  );

  for (const [value, runs] of Object.entries({ b: ["a", "b"], a: ["a"] }))
    it(
      `brings file and task to "${value}" if the last agent died as it wrote "b"`,
      story(SMALL, async (cluster) => {
        await change(cluster, "a");
        await launch(cluster, "web", [envTemplate("web")]);
        const [client] = cluster.clients;
        const stopWatching = folderOf(cluster, cluster.tasks[0].spec.allocationId).watch("", () =>
          client.crash(),
        );
        await change(cluster, "b");
        stopWatching();
        expect([filesOf(cluster, "web"), valuesOf(cluster.tasks)]).to.eql([["VALUE=b"], ["a"]]);
        await restartAgent(cluster, () => put(cluster, PATH, value));
        expect([filesOf(cluster, "web"), valuesOf(runsOf(cluster, "web"))]).to.eql([
          [`VALUE=${value}`],
          runs,
        ]);
      }),
    );

  it(
    "sends the signal that the last one owed",
    story(SMALL, async (cluster) => {
      await change(cluster, "a");
      await launch(cluster, "web", [template(OWN, { ChangeMode: "signal", Splay: "10m" })]);
      await change(cluster, "b", "1s");
      await restartAgent(cluster);
      expect(cluster.tasks[0].signals).to.eql([]);
      await cluster.advance("10m");
      expect(cluster.tasks[0].signals).to.eql(["SIGHUP"]);
    }),
  );

  it(
    "starts a task on the latest data after a power cut, with the secrets that were lost",
    story(SMALL, async (cluster) => {
      await change(cluster, "a");
      await launch(cluster, "web", [
        envTemplate("web"),
        template("key", { DestPath: "secrets/key", Once: true }),
      ]);
      const folder = folderOf(cluster, cluster.tasks[0].spec.allocationId);
      await cluster.clients[0].store.write([], { sync: true });
      await restartAgent(cluster, async () => {
        cluster.clients[0].cutPower();
        folder.delete("main/secrets/key");
        await put(cluster, PATH, "b");
      });
      expect([valuesOf(runsOf(cluster, "web")), filesOf(cluster, "web", "secrets/key")]).to.eql([
        ["a", "b"],
        ["key"],
      ]);
    }),
  );
});
