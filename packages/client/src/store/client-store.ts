// The client's own state, under these keys:
//
//   format         STORE_FORMAT
//   identity       an Identity
//   position       the Position of the last assignments that were taken
//   meta           what was set by the API, as pairs; absent until then
//   census         how many allocations there are, since LevelDB can lose a record without a word
//   allocation/ID  an AllocationRecord, with the `jobKey` of its job
//   job/KEY        a job version that an allocation uses, with its key in base64url
//   consul/facts/KEY     what Consul last said of itself, as HostFacts
//   consul/service/ID    a ConsulEntry, with the service's ID in base64url
//   consul/logins/ID     an allocation's ConsulLogins, oldest first, with its ID in base64url
//   vault/facts/KEY      what Vault last said of itself, as HostFacts
//   vault/tokens/ID      an allocation's VaultTokens, oldest first, with its ID in base64url
//   storage/mount/KEY    a MountRecord, with ALLOCATION/VOLUME in base64url
//   storage/host/NAME    a HostVolumeRecord, with the volume's name in base64url
import { type Dictionary, type KeyValueStore, keysUnder, type World } from "@drover/base";
import { type Job, jobVersionKey, JobVersions, refTo } from "@drover/model";
import { OUTSET, type Position } from "@drover/rpc";
import type { HostFacts } from "../fingerprint/host.js";
import { Ledger } from "./ledger.js";
import { ALLOCATIONS, migrate, requireKnownFormat, STORE_FORMAT } from "./migrations.js";
import {
  type AllocationRecord,
  type ConsulEntry,
  type ConsulLogin,
  type HostVolumeRecord,
  type Identity,
  type MountRecord,
  type VaultToken,
} from "./records.js";
import { damaged, seal, unseal } from "./sealed.js";
import { Writer } from "./writer.js";

/** After a backup is restored, a version's number is given out again, to another job. */
function keyOfJob(job: Job): string {
  return `job/${Buffer.from(`${jobVersionKey(refTo(job))}/${job.SubmitTime}`).toString("base64url")}`;
}

type MetaPairs = readonly (readonly [string, string | null])[];

export interface StoredAllocation {
  readonly record: AllocationRecord;
  readonly job: Job;
}

/** They outlast allocations, as Vault's do, since it may be away when one ends. */
interface ConsulLedgers {
  readonly facts: Ledger<HostFacts>;
  readonly services: Ledger<ConsulEntry>;
  readonly logins: Ledger<readonly ConsulLogin[]>;
}

interface VaultLedgers {
  readonly facts: Ledger<HostFacts>;
  readonly tokens: Ledger<readonly VaultToken[]>;
}

interface StorageLedgers {
  readonly mounts: Ledger<MountRecord>;
  readonly hostVolumes: Ledger<HostVolumeRecord>;
}

export class ClientStore {
  readonly identity: Identity;
  readonly consul: ConsulLedgers;
  readonly vault: VaultLedgers;
  readonly storage: StorageLedgers;
  readonly #writer: Writer;
  readonly #jobs: JobVersions;
  readonly #allocationKeys: Set<string>;
  #seen: Position;
  #meta: Dictionary<string | null>;

  /** An empty store is given a new identity. */
  static async open(
    world: World,
    store: KeyValueStore,
  ): Promise<{ store: ClientStore; found: StoredAllocation[] }> {
    const contents = new Map<string, unknown>();
    await requireKnownFormat(store);
    for await (const [key, bytes] of store.entries(keysUnder(""))) contents.set(key, unseal(key, bytes));
    const need = (key: string): unknown => {
      if (!contents.has(key)) throw damaged(`${key} is missing`);
      return contents.get(key);
    };
    if (contents.size === 0) await initialise(world, store, contents);
    need("format");
    await migrate(store, contents);
    const found = [...contents.keys()]
      .filter((key) => key.startsWith(ALLOCATIONS))
      .map((key) => need(key) as AllocationRecord & { readonly jobKey: string })
      .map(({ jobKey, ...record }) => ({ record, job: need(jobKey) as Job }));
    const lost = (need("census") as number) - found.length;
    if (lost > 0) throw damaged(`${lost} of its allocations' records ${lost === 1 ? "is" : "are"} missing`);
    const [identity, seen] = [need("identity") as Identity, need("position") as Position];
    return { store: new ClientStore(new Writer(world, store), identity, seen, contents), found };
  }

  private constructor(
    writer: Writer,
    identity: Identity,
    seen: Position,
    contents: ReadonlyMap<string, unknown>,
  ) {
    const ledger = <T>(prefix: string): Ledger<T> => new Ledger(writer, prefix, contents);
    this.consul = {
      facts: ledger("consul/facts/"),
      services: ledger("consul/service/"),
      logins: ledger("consul/logins/"),
    };
    this.vault = { facts: ledger("vault/facts/"), tokens: ledger("vault/tokens/") };
    this.storage = { mounts: ledger("storage/mount/"), hostVolumes: ledger("storage/host/") };
    this.#meta = Object.fromEntries((contents.get("meta") ?? []) as MetaPairs);
    this.#allocationKeys = new Set([...contents.keys()].filter((key) => key.startsWith(ALLOCATIONS)));
    this.identity = identity;
    this.#writer = writer;
    this.#seen = seen;
    this.#jobs = new JobVersions((key, job) => writer.set(key, job), keyOfJob);
  }

  get seen(): Position {
    return this.#seen;
  }

  set seen(position: Position) {
    this.#seen = position;
    this.#writer.set("position", position);
  }

  get meta(): Dictionary<string | null> {
    return this.#meta;
  }

  set meta(meta: Dictionary<string | null>) {
    this.#meta = meta;
    this.#writer.set("meta", Object.entries(meta));
  }

  /** Every allocation that was found must be put again before any is removed, so that its job is kept. */
  put({ record, job }: StoredAllocation): void {
    this.#jobs.use(record.assignment.ID, job);
    const key = ALLOCATIONS + record.assignment.ID;
    this.#writer.set(key, { jobKey: keyOfJob(job), ...record });
    if (!this.#allocationKeys.has(key)) this.#writer.set("census", this.#allocationKeys.add(key).size);
  }

  remove(allocationId: string): void {
    this.#jobs.release(allocationId);
    this.#writer.set(ALLOCATIONS + allocationId, undefined);
    if (this.#allocationKeys.delete(ALLOCATIONS + allocationId))
      this.#writer.set("census", this.#allocationKeys.size);
  }

  /** Resolves once every change so far would survive the agent's death, or with `sync` a power cut. */
  written(options: { sync: boolean }): Promise<void> {
    return this.#writer.written(options);
  }

  close(): Promise<void> {
    return this.#writer.close();
  }
}

/** Synced, because the servers will hold the node to this secret for ever. */
async function initialise(
  { random }: World,
  store: KeyValueStore,
  contents: Map<string, unknown>,
): Promise<void> {
  const identity: Identity = { nodeId: random.uuid(), secret: random.uuid() };
  contents.set("format", STORE_FORMAT).set("identity", identity).set("position", OUTSET).set("census", 0);
  await store.write(
    [...contents].map(([key, value]) => ({ type: "put", key, value: seal(value) })),
    { sync: true },
  );
}
