// A copy of the state to try commands on. It shares the rows, which never change, and nothing that it does leaves it.
import { present, seededRandom, type UnixNanos } from "@drover/base";
import { applyEntry } from "./apply.js";
import type { CommandBody, CommandResult, CommandType } from "./commands/commands.js";
import { resultOf } from "./entry.js";
import type { Header } from "./header.js";
import { Staging } from "./staging.js";
import type { Change, Journal, Row, Table } from "./tables/table.js";
import {
  type Changes,
  createTables,
  eachTable,
  NO_CHANGES,
  type Tables,
  type WritableTables,
} from "./tables/tables.js";

const ROWS_BETWEEN_PAUSES = 5000;

export class Sandbox {
  /** Commands see this time. It is the caller's to move on. */
  now: UnixNanos;
  readonly level: number;
  readonly #journal: Journal;
  readonly #tables: WritableTables;
  readonly #random = seededRandom("sandbox");
  readonly #history: [Table<Row, string>, readonly Change<Row>[]][] = [];

  private constructor({ index, time, level }: Header) {
    this.#journal = { index, reading: undefined, touched: [] };
    this.#tables = createTables(this.#journal);
    this.now = time;
    this.level = level;
  }

  /** Of the tables as they are at its first step. They may change during its pauses. */
  static *copyOf(header: Header, source: WritableTables): Generator<void, Sandbox> {
    const sandbox = new Sandbox(header);
    const captured = new Map(eachTable(source).map((table) => [table.name, table.capture()]));
    for (const table of eachTable(sandbox.#tables)) {
      const { rows, marks } = present(captured.get(table.name), "all states have the same tables");
      for (let from = 0; from < rows.length; from += ROWS_BETWEEN_PAUSES) {
        if (from > 0) yield;
        table.load(rows.slice(from, from + ROWS_BETWEEN_PAUSES), marks);
      }
    }
    return sandbox;
  }

  get tables(): Tables {
    return this.#tables;
  }

  get index(): number {
    return this.#journal.index;
  }

  /** Throws if the command is refused. */
  run<T extends CommandType>(type: T, body: CommandBody<T>): { result: CommandResult<T>; changes: Changes } {
    const { now, level } = this;
    const tx = Object.assign(Object.create(this.#tables) as WritableTables, {
      index: ++this.#journal.index,
      now,
      level,
      staging: new Staging(() => createTables(this.#journal)),
      holdLevel: (): void => {},
      newId: (): string => this.#random.uuid(),
    });
    const verdict = applyEntry(tx, { level, type, at: now, seed: "", request: null, body });
    const changes: Record<string, unknown> = { ...NO_CHANGES };
    for (const table of this.#journal.touched.splice(0)) {
      const own = table.takeChanges();
      changes[table.name] = own;
      this.#history.push([table, own]);
    }
    return { result: resultOf(verdict) as CommandResult<T>, changes: changes as Changes };
  }

  /** Puts every row back as it was when it was copied. It costs what the commands changed, and not what there is. */
  rewind(): void {
    for (const [table, changes] of this.#history.splice(0).reverse())
      for (const { before, after } of changes.toReversed()) {
        if (before) table.put(before);
        else if (after) table.delete(after);
      }
    for (const table of this.#journal.touched.splice(0)) table.takeChanges();
  }
}
