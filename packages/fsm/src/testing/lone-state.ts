// A state with no Raft under it: each command is encoded and applied at once.
import { after, type Duration, type UnixNanos, unixNanos, unpack } from "@drover/base";
import type { Fingerprint, Job } from "@drover/model";
import type { CommandBody, CommandResult, CommandType } from "../commands/commands.js";
import { encodeEntry, type RequestTag, resultOf } from "../entry.js";
import type { Header } from "../header.js";
import type { PackedSlice } from "../snapshot.js";
import { ReplicatedState } from "../state.js";

export class LoneState extends ReplicatedState {
  now: UnixNanos = unixNanos(Date.UTC(2030, 0, 1) * 1e6);
  /** Every entry so far; the first has index 1. */
  readonly log: Uint8Array[] = [];
  #nextLevel = 0;

  /** Throws if the command is refused. */
  run<T extends CommandType>(
    type: T,
    body: CommandBody<T>,
    request: RequestTag | null = null,
  ): CommandResult<T> {
    const seed = `entry ${this.log.length}`;
    const bytes = Uint8Array.from(
      encodeEntry({ level: Math.max(this.level, this.#nextLevel), type, at: this.now, seed, request, body }),
    );
    return resultOf(this.apply(this.log.push(bytes), bytes)) as CommandResult<T>;
  }

  raise(level: number): void {
    this.#nextLevel = level;
    this.run("level.raise", null);
  }

  pass(time: Duration): void {
    this.now = after(this.now, time);
  }

  register(job: Job): CommandResult<"job.register"> {
    return this.run("job.register", {
      Job: JSON.stringify(job),
      Submission: null,
      CheckIndex: null,
      EvalPriority: 0,
    });
  }

  /** Leaves only `restore.swap` to do. */
  stage(backup: Iterable<PackedSlice>, { IsOwn = true } = {}): void {
    for (const { table, bytes } of backup) {
      if (table === undefined) this.run("restore.begin", { Header: unpack(bytes) as Header, IsOwn });
      else this.run("restore.stage", { Slice: bytes });
    }
  }

  addNode(fingerprint: Fingerprint): void {
    this.run("node.register", { Fingerprint: fingerprint, SecretHash: "hash" });
  }
}
