// A command run inside a task's container.
import { once } from "node:events";
import type { Socket } from "node:net";
import { PassThrough, Writable } from "node:stream";
import { DroverError, sleep, whenAborted } from "@drover/base";
import { readIfReadable } from "../../host/system-files.js";
import type { Command, Execution } from "../driver.js";
import { isRefusal, tolerate, UNHURRIED } from "./engine/engine.js";
import { frames } from "./engine/streams.js";
import type { Site } from "./site.js";

interface ExecState {
  readonly ExitCode: number | null;
  /** On the daemon's machine. It is 0 until the process has started. */
  readonly Pid: number;
}

const KILLED = 137;
const END_OF_INPUT = "\x04";
const POLL_MS = 20;
const PATIENCE_MS = 10_000;

export async function execute(
  site: Site,
  containerId: string,
  { argv, hasTerminal }: Command,
  signal: AbortSignal,
): Promise<Execution> {
  const { engine, world } = site;
  const body = { Cmd: argv, Tty: hasTerminal, AttachStdin: true, AttachStdout: true, AttachStderr: true };
  const { Id } = await engine
    .call<{ Id: string }>(`POST /containers/${containerId}/exec`, signal, { body })
    .catch((error: unknown) => {
      throw isRefusal(error, 404, 409) ? new DroverError("conflict", "The task is not running.") : error;
    });
  // Not to be aborted: the command would run on with nobody to kill it.
  const socket = await engine.hijack(`POST /exec/${Id}/start`, UNHURRIED, { Tty: hasTerminal });
  socket.on("error", () => {});

  /** The daemon's record trails the process. It is gone if the container is. */
  async function stateOnce(
    holds: (state: ExecState) => boolean,
    parent: AbortSignal,
  ): Promise<ExecState | undefined> {
    for (let pauseMs = POLL_MS; ; pauseMs = Math.min(pauseMs * 2, 1000)) {
      const state = await engine.call<ExecState>(`GET /exec/${Id}/json`, parent).catch(tolerate(404));
      if (!state || state.ExitCode !== null || holds(state)) return state;
      await sleep(world.clock, pauseMs, parent);
    }
  }
  const kill = (): void =>
    void engine
      .within(PATIENCE_MS, UNHURRIED, (inTime) => stateOnce(({ Pid }) => Pid > 0, inTime))
      .then((state) => state?.ExitCode === null && killOnHost(state.Pid, containerId))
      .catch((err: unknown) => world.log.warn({ err }, "cannot kill a command in a container"))
      .finally(() => socket.destroy());
  const stopWatching = whenAborted(signal, kill);
  if (signal.aborted) kill();

  const output = { stdout: new PassThrough(), stderr: new PassThrough() };
  // A connection that breaks ends the output. `exitCode` then tells what became of the command.
  void relay(socket, output, hasTerminal, signal)
    .catch(() => {})
    .finally(() => {
      stopWatching();
      for (const stream of Object.values(output)) stream.end();
    });

  return {
    ...output,
    stdin: inputOf(socket, hasTerminal),
    async resize({ rows, columns }) {
      if (!hasTerminal || socket.destroyed) return;
      const query = { h: rows, w: columns };
      // It is refused once the command has ended.
      await engine.call(`POST /exec/${Id}/resize`, UNHURRIED, { query }).catch(tolerate(400, 404, 409, 500));
    },
    exitCode: () =>
      stateOnce(() => false, signal).then(
        (state) => state?.ExitCode ?? KILLED,
        (error: unknown) => {
          if (signal.aborted) return KILLED;
          throw error;
        },
      ),
  };
}

async function relay(
  socket: Socket,
  output: Record<"stdout" | "stderr", PassThrough>,
  hasTerminal: boolean,
  signal: AbortSignal,
): Promise<void> {
  const pass = async (stream: PassThrough, content: Buffer): Promise<void> => {
    if (!stream.destroyed && !stream.write(content)) await once(stream, "drain", { signal });
  };
  if (hasTerminal) for await (const chunk of socket) await pass(output.stdout, chunk as Buffer);
  else
    for await (const batch of frames(socket))
      for (const one of batch) await pass(output[one.stream], one.content);
}

function inputOf(socket: Socket, hasTerminal: boolean): Writable {
  return new Writable({
    write: (chunk: Buffer, _, done) => void socket.write(chunk, () => done()),
    final(done) {
      // With a terminal, the daemon takes the end of the input for a hang-up, and drops the output.
      if (hasTerminal) socket.write(END_OF_INPUT);
      else socket.end();
      done();
    },
  });
}

/** Docker has no call for this. The pid may be of another machine or namespace, so its cgroup must bear it out. */
function killOnHost(pid: number, containerId: string): void {
  if (!readIfReadable(`/proc/${pid}/cgroup`)?.includes(containerId))
    throw new DroverError("unavailable", "The agent cannot see the container's processes.");
  // It leads a session, and so a process group.
  process.kill(-pid, "SIGKILL");
}
