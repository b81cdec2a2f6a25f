// A leader's duty, outside the authoritative region: follows each of the tables that are copied from there.
import { REPLICATED } from "@drover/api";
import { Backoff, DroverError, explain, type Scope, sleep } from "@drover/base";
import type { ReplicatedTable, Row } from "@drover/fsm";
import { type AclToken, isEqual } from "@drover/model";
import { sealSecret } from "../acl/secrets.js";
import type { Term } from "../leadership/commit.js";
import { catalogOf, essenceOf, isOfAcls } from "./replicas.js";

const PAGE_ROWS = 100;
/** What could not be dropped is tried again this often. */
const LONGEST_WAIT = "1m";
const ENOUGH_BYTES_PER_ENTRY = 256 << 10;

type Original = Row & { readonly SecretID?: string };

export function replicate(term: Term, scope: Scope): void {
  const { authority } = term.federation;
  if (authority === undefined) return;
  for (const table of REPLICATED.filter((one) => term.guard.isOn || !isOfAcls(one)))
    scope.spawn(`replication of ${table}`, () => follow(term, authority, table));
}

async function follow(term: Term, authority: string, table: ReplicatedTable): Promise<never> {
  const { clock, log, signal } = term;
  const backoff = new Backoff(term, { firstMs: 100, maxMs: 5000 });
  let [index, lastProblem] = [0, ""];
  for (;;) {
    let problem: string;
    try {
      const fetched = await fetchAll(term, authority, table, index);
      problem = (await copy(term, table, fetched.rows)).join("; ");
      index = fetched.index;
      backoff.reset();
      // Every change costs a whole table, so a large one is read less often.
      await sleep(clock, fetched.rows.length / 10, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof DroverError)) throw error;
      // After a restore there, or an outage, nothing says that an index still means the same.
      [index, problem] = [0, explain(error)];
      await backoff.wait(signal);
    }
    if (problem && problem !== lastProblem)
      log.warn({ table, from: authority, problem }, "replication is held up");
    lastProblem = problem;
  }
}

/** The index is the first page's, so a change that comes between two pages brings another round at once. */
async function fetchAll(
  { federation, options, signal }: Term,
  region: string,
  table: ReplicatedTable,
  after: number,
): Promise<{ index: number; rows: Original[] }> {
  const credentials = { Token: options.regions?.replicationToken ?? "", Source: "" };
  const rows: Original[] = [];
  let [index, next_token]: [number | undefined, string] = [undefined, ""];
  do {
    const waiting = index === undefined && { index: String(after), wait: LONGEST_WAIT };
    const params = { region, table, next_token, per_page: String(PAGE_ROWS), ...waiting };
    const request = { name: "replicas.list", params, body: new Uint8Array(), credentials } as const;
    const answer = await federation.gatewayTo(region).answer(request, signal);
    rows.push(...(JSON.parse(answer.Json) as Original[]));
    index ??= answer.Index;
    next_token = answer.NextToken;
  } while (next_token !== "");
  return { index, rows };
}

/** Gives why any row stays that is gone there. */
async function copy(term: Term, Table: ReplicatedTable, originals: readonly Original[]): Promise<string[]> {
  const table = catalogOf(Table).table(term.state.tables);
  const { keyOf } = table.shape;
  const wanted = new Set(originals.map(keyOf));
  const Drop = [...table.scan()]
    .filter((row) => !wanted.has(keyOf(row)) && (Table !== "aclTokens" || (row as AclToken).Global))
    .map(keyOf);
  // Revocations come first.
  const { result: kept } =
    Drop.length > 0 ? await term.commit("replica.copy", { Table, Put: [], Drop }) : { result: [] };
  if (Drop.length > kept.length)
    term.log.info({ table: Table, keys: Drop }, "dropped what the authoritative region does not have");

  let [Put, bytes]: [object[], number] = [[], 0];
  for (const { SecretID, ...row } of originals) {
    const known = table.peek(keyOf(row));
    if (known && isEqual(essenceOf(known), row)) continue;
    Put.push(
      SecretID === undefined
        ? row
        : { ...row, Sealed: await sealSecret(term, (row as AclToken).SecretHash, SecretID) },
    );
    if ((bytes += JSON.stringify(row).length) < ENOUGH_BYTES_PER_ENTRY) continue;
    await term.commit("replica.copy", { Table, Put, Drop: [] });
    [Put, bytes] = [[], 0];
  }
  if (Put.length > 0) await term.commit("replica.copy", { Table, Put, Drop: [] });
  return kept;
}
