// `alloc exec` on a real terminal, which util-linux's `script` provides.
import { spawn, execFileSync } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { isAlive, until } from "../../support/waiting.js";

const BIN = fileURLToPath(new URL("../../../bin/drover.cjs", import.meta.url));

/** It prints the terminal's name, and its settings before and after. */
const SESSION = `
  stty rows 31 cols 97; echo "tty=$(tty) before=$(stty -g)"
  sh -c 'echo "cli=$$"; exec "$NODE" "$BIN" alloc exec $FLAGS -job shell sh -c "$REMOTE"'
  echo "code=$? after=$(stty -g)"`;

describe("alloc exec on a terminal", () => {
  const cluster = new Cluster();
  before(async () => {
    await cluster.start();
    await cluster.register(shellJob("shell", IDLE));
    await cluster.allocations("shell");
  });
  after(() => cluster.stop());

  function sit(REMOTE, FLAGS = "") {
    const env = {
      PATH: process.env.PATH,
      SHELL: "/bin/sh",
      NODE: process.execPath,
      BIN,
      DROVER_ADDR: cluster.server.url,
      REMOTE,
      FLAGS,
    };
    const child = spawn("script", ["-qc", `ulimit -c 0; ${SESSION}`, "/dev/null"], { env });
    const closed = once(child, "close");
    let screen = "";
    child.stdout.on("data", (chunk) => (screen += chunk));
    const shown = (name) =>
      until(`${name} on the screen`, () => new RegExp(`${name}=(\\S+)\\s`).exec(screen)?.[1]);
    return {
      shown,
      type: (keys) => child.stdin.write(keys),
      async endsWith(code) {
        await closed;
        expect([await shown("code"), await shown("after")], screen).to.eql([
          String(code),
          await shown("before"),
        ]);
        return screen;
      },
    };
  }

  it("passes on the size, each resize and Ctrl-C, and gives the command's code", async () => {
    const awaitSize = (size, name) =>
      `until [ "$(stty size)" = "${size}" ]; do sleep 0.05; done; echo ${name}=seen`;
    const seat = sit(
      `trap 'exit 9' INT; ${awaitSize("31 97", "first")}; ${awaitSize("40 120", "second")}; while :; do sleep 0.05; done`,
    );
    await seat.shown("first");
    execFileSync("stty", ["-F", await seat.shown("tty"), "rows", "40", "cols", "120"]);
    await seat.shown("second");
    seat.type("\x03");
    expect(await seat.endsWith(9)).to.include("first=seen\r\n");
  });

  it("hangs up at the escape character, which kills the command", async () => {
    const seat = sit(`echo pid=$$; ${IDLE}`, "-e %");
    const pid = Number(await seat.shown("pid"));
    seat.type("~.\r%.");
    expect(await seat.endsWith(1)).to.include("Connection closed");
    await until("the command to die", () => !isAlive(pid));
  });

  for (const [name, code] of Object.entries({ SIGHUP: 129, SIGQUIT: 131, SIGTERM: 143 }))
    it(`puts the terminal back when ${name} ends it`, async () => {
      const seat = sit(`echo pid=$$; ${IDLE}`);
      await seat.shown("pid");
      process.kill(Number(await seat.shown("cli")), name);
      await seat.endsWith(code);
    });
});
