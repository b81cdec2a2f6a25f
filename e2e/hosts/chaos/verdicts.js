// What must hold once the faults have ended. Each throws if it does not, after time enough to recover.
import { deepEqual, equal } from "node:assert/strict";
import { hash } from "node:crypto";
import { decodeSlice, gzip, readArchive } from "@drover/archive";
import { until } from "../../support/waiting.js";
import { TASK } from "./work.js";

const CALM_MS = 180_000;
const FULL_DISK = /ENOSPC|no space left/i;

const isLive = ({ ClientStatus }) => !/complete|failed|lost/.test(ClientStatus);
const eventually = (what, check, timeoutMs = CALM_MS) =>
  until(what, () => check().then(() => true), timeoutMs);

export function jobsAreAtTheirCounts(fleet, work) {
  return eventually("the jobs", async () => {
    const live = (await fleet.get("/v1/allocations")).filter(isLive);
    const found = live.map(
      ({ JobID, JobVersion, ClientStatus }) => `${JobID} version ${JobVersion} ${ClientStatus}`,
    );
    const wanted = [];
    for (const [id, count] of work.counts) {
      const { Version } = await fleet.get(`/v1/job/${id}`);
      wanted.push(...Array(count).fill(`${id} version ${Version} running`));
    }
    const inOrder = (lines) => lines.toSorted((a, b) => a.localeCompare(b));
    deepEqual(inOrder(found), inOrder(wanted));
  });
}

/** Every process on every host is its agent, or belongs to an allocation that runs there. Each has one task. */
export function noProcessIsStray(fleet) {
  const check = async () => {
    const live = (await fleet.get("/v1/allocations")).filter(isLive);
    const problems = fleet.members.flatMap(({ name, host, pid: agent }) => {
      const own = live.filter(({ NodeName }) => NodeName === name).map(({ ID }) => ID);
      const others = host.processes().filter(({ pid }) => pid !== agent);
      const belongs = ({ command, environment, folder }, id) => (command + environment + folder).includes(id);
      const tasksOf = (id) => others.filter((one) => one.command === `${TASK} ` && belongs(one, id)).length;
      return [
        ...others
          .filter((one) => !own.some((id) => belongs(one, id)))
          .map(({ command, folder }) => `${name} runs ${command.slice(0, 200)} in ${folder}`),
        ...own.filter((id) => tasksOf(id) !== 1).map((id) => `${name} runs ${tasksOf(id)} tasks for ${id}`),
      ];
    });
    deepEqual(problems, []);
  };
  return eventually("the processes", check, 30_000);
}

/** Each server's own copy, at one and the same index. */
export async function serversAgree(fleet) {
  const copies = await until(
    "all servers to be at one index",
    async () => {
      const all = await Promise.all(fleet.servers.map(copyOf));
      equal(new Set(all.map(({ index }) => index)).size, 1);
      return all;
    },
    CALM_MS,
  );
  for (const { tables } of copies) deepEqual(tables, copies[0].tables);
}

async function copyOf(server) {
  const { body } = await server.fetch("/v1/operator/snapshot?stale");
  return readArchive(gzip.decompress(body), async (_, slices) => {
    const [rowsOf, header] = [new Map(), {}];
    for await (const bytes of slices) {
      const slice = decodeSlice(bytes);
      if (!slice.table) Object.assign(header, slice);
      else
        rowsOf.set(slice.table, [
          ...(rowsOf.get(slice.table) ?? []),
          ...slice.rows.map((row) => JSON.stringify(row)),
        ]);
    }
    const digests = Array.from(rowsOf, ([table, rows]) => [
      table,
      hash("sha256", rows.toSorted((a, b) => (a < b ? -1 : 1)).join()),
    ]);
    return { index: header.index, tables: { header, ...Object.fromEntries(digests) } };
  });
}

export function agentsAreSound(fleet, storm) {
  const errors = fleet.members.flatMap(({ name, output }) =>
    output
      .split(/\n(?=\d{4}-|==>)/)
      .filter((entry) => entry.includes("[ERROR]") && !FULL_DISK.test(entry))
      .map((entry) => `${name}: ${entry.slice(0, 400)}`),
  );
  deepEqual([...storm.surprises, ...errors.slice(0, 20)], []);
}
