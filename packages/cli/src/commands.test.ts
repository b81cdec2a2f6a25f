import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { dispatch } from "./command-line/dispatch.js";
import { parseFlags } from "./command-line/flags.js";
import { commands } from "./commands.js";
import { examples } from "./examples.js";
import { bold } from "./terminal/text.js";

async function run(line, { table = commands, env = {}, isTTY = false } = {}) {
  const [stdin, stdout, stderr] = [0, 1, 2].map(() => Object.assign(new PassThrough(), { isTTY }));
  const code = await dispatch(table, line.split(" ").filter(Boolean), { stdin, stdout, stderr, env });
  return { code, stdout: await text(stdout.end()), stderr: await text(stderr.end()) };
}

describe("the command line", () => {
  it("has help for every command, by name and by alias", async () => {
    const { stdout: overview } = await run("-help");
    for (const [name, { alias }] of Object.entries(commands)) {
      expect(overview).to.include(`\n  ${name} `);
      for (const line of [`${name} -h`, `help ${name}`, `${alias ?? name} --help`]) {
        const { code, stdout } = await run(line);
        expect([code, stdout.startsWith(`Usage: drover ${name} `)], line).to.eql([0, true]);
      }
    }
  });

  it("lists a family's commands, and fails, when given only the family", async () => {
    const { code, stdout } = await run("alloc");
    expect(code).to.equal(1);
    expect(stdout).to.include("alloc logs").and.not.include("job run");
    expect((await run("operator root keyring")).stdout)
      .to.include("keyring rotate")
      .and.not.include("metrics");
  });

  for (const [typed, meant] of [
    ["job stauts", "job status"],
    ["operator root keyring rotat", "operator root keyring rotate"],
    ["jbo run", "job run"],
    ["verison", "version"],
    ["paln x.hcl", "plan"],
  ])
    it(`suggests ${meant} for ${typed}`, async () => {
      const { code, stderr } = await run(typed);
      expect(code).to.equal(1);
      expect(stderr).to.include(`Did you mean "${meant}"?`);
    });

  it("suggests nothing that would do something else", async () => {
    for (const line of ["job delete", "node delete"])
      expect((await run(line)).stderr).to.include(`no command "${line}".\n`);
  });

  it("has an example for every command that takes arguments, and each fits its command", async () => {
    expect(commands).to.include.keys(Object.keys(examples));
    for (const [name, { load }] of Object.entries(commands)) {
      const { command } = await load();
      const needed = command.args.filter((one) => one.startsWith("<")).length;
      if (needed > 0) expect(examples, name).to.have.property(name);
      for (const line of examples[name] ?? []) {
        const { args } = parseFlags(command.flags, line.match(/'[^']*'|\S+/g), command);
        expect(args.length, line).to.be.within(
          needed,
          command.args.at(-1)?.endsWith("...") ? 9 : command.args.length,
        );
      }
    }
    expect((await run("job run -h")).stdout).to.include("Examples:\n  drover job run web.nomad.hcl\n");
  });

  it("takes the names that Nomad once had, and says why a command of Nomad's is absent", async () => {
    expect((await run("node-status -h")).stdout).to.match(/^Usage: drover node status/);
    expect(await run("quota list")).to.include({
      code: 1,
      stderr: 'drover has no command "quota".\nOnly Nomad Enterprise has it.\n',
    });
  });

  for (const [line, offered] of [
    ["drover jo", "job"],
    ["drover job sta", "start status"],
    ["drover operator raft ", "list-peers remove-peer transfer-leadership"],
    ["drover run -pre", "-preserve-counts -preserve-resources"],
    ["drover job run ", ""],
  ])
    it(`completes "${line}"`, async () => {
      const { stdout } = await run("drover x y", { env: { COMP_LINE: line } });
      expect(stdout.trim().replaceAll("\n", " ")).to.equal(offered);
    });

  it("refuses too few or too many arguments, with the command's own exit code", async () => {
    expect(await run("job plan")).to.include({
      code: 255,
      stderr: "This command needs <path>.\nFor help, run: drover job plan -help\n",
    });
    expect((await run("job run a b")).stderr).to.include('Unexpected "b": this command takes only <path>.');
  });

  it("takes -v and -version for the version", async () => {
    for (const line of ["version", "-v", "--version"])
      expect((await run(line)).stdout).to.match(/^drover v\d/);
  });

  it("uses colour only on a terminal, unless told otherwise", async () => {
    const command = { args: [], flags: {}, run: ({ terminal }) => terminal.print(bold("hi")) };
    const table = { hi: { summary: "Greet", load: async () => ({ command }) } };
    const said = async (line, options) => (await run(line, { table, ...options })).stdout;
    expect(await said("hi", { isTTY: true })).to.equal("\x1b[1mhi\x1b[0m\n");
    expect(await said("hi -force-color")).to.equal("\x1b[1mhi\x1b[0m\n");
    expect(await said("hi")).to.equal("hi\n");
    expect(await said("hi -no-color", { isTTY: true })).to.equal("hi\n");
    expect(await said("hi", { isTTY: true, env: { NO_COLOR: "1" } })).to.equal("hi\n");
  });
});
