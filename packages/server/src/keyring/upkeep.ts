// The leader's care of the keyring: the first key, rotation by age, re-encryption, and removal of unused keys.
import {
  abortable,
  after,
  between,
  explain,
  hasCode,
  nanos,
  present,
  seconds,
  sleep,
  toMillis,
  type UnixNanos,
  unixNanos,
  unlessAborted,
} from "@drover/base";
import { activeKey, isInUse, type Observed, type Reencrypted, type Tables, tokenHolder } from "@drover/fsm";
import { type DataKey, variableKey } from "@drover/model";
import { resealTokens } from "../acl/secrets.js";
import type { Term } from "../leadership/commit.js";
import { resealVolumes } from "../storage/secrets.js";

const MOST_VARIABLES_PER_ENTRY = 100;
const ENOUGH_BYTES_PER_ENTRY = 256 << 10;
const RETRY_MS = 10_000;
const LEAST_REPRIEVE = seconds(10);

interface Chore {
  readonly due: UnixNanos;
  readonly run: () => Promise<unknown>;
}

/** When each key that tokens may need is next looked at. To follow its allocations would cost every change to one. */
type Reprieves = WeakMap<DataKey, UnixNanos>;

/** It keeps no progress of its own, so the next leader goes on from wherever the tables stand. */
export async function tendKeyring(term: Term): Promise<void> {
  const { state, clock, signal, keyring, log } = term;
  const reprieves: Reprieves = new WeakMap();
  for (;;) {
    try {
      await keyring.load();
      signal.throwIfAborted();
      const observed = state.observe((tables) => nextChore(term, tables, reprieves));
      const waitMs = Math.ceil(toMillis(between(clock.now(), observed.value.due)));
      if (waitMs <= 0) await observed.value.run();
      else await changeOrTime(term, observed, waitMs);
    } catch (error) {
      // Jobs need no key, so a server without one leads on.
      if (!hasCode(error, "unreadable")) throw error;
      log.warn({ reason: explain(error) }, "cannot look after the keyring");
      await sleep(clock, RETRY_MS, signal);
    }
  }
}

function nextChore(term: Term, tables: Tables, reprieves: Reprieves): Chore {
  const { commit, keyring, clock, options } = term;
  const active = activeKey(tables);
  if (!active)
    return {
      due: clock.now(),
      run: () => commit("keyring.rotate", { Key: keyring.newKey(active), Full: false }),
    };
  if (!active.Signing) return { due: clock.now(), run: () => equip(term, active) };
  const chores = successionChores(term, tables, active);
  for (const key of tables.dataKeys.scan()) {
    if (key.RetireTime === null) continue;
    if (!isInUse(tables, key))
      chores.push({
        due: reprieves.get(key) ?? after(key.RetireTime, options.keyring.gcThreshold),
        run: () => remove(term, key, reprieves),
      });
    else if (key.Rekey) chores.push({ due: clock.now(), run: () => moveOn(term, key) });
  }
  return chores.reduce((first, chore) => (chore.due < first.due ? chore : first));
}

/** A key is published for half of the threshold before it signs, so that those who cache the keys have it by then. */
function successionChores(term: Term, tables: Tables, active: DataKey): Chore[] {
  const { commit, keyring, clock, options, signal } = term;
  const { rotationThreshold } = options.keyring;
  const notice = nanos(rotationThreshold / 2);
  const chores = Array.from(tables.dataKeys.scan()).flatMap(
    ({ KeyID, IsPrepublished, PublishTime }): Chore[] =>
      IsPrepublished && PublishTime
        ? [{ due: PublishTime, run: () => commit("keyring.activate", { KeyID }) }]
        : [],
  );
  if (chores.some(({ due }) => due <= after(clock.now(), rotationThreshold))) return chores;
  const activeSince = unixNanos(Math.max(active.CreateTime, active.PublishTime ?? 0));
  const prepublish = async (): Promise<unknown> => {
    const Key = await unlessAborted(keyring.newWholeKey(active), signal);
    return commit("keyring.prepublish", { Key, PublishTime: after(clock.now(), notice) });
  };
  return [...chores, { due: after(activeSince, notice), run: prepublish }];
}

async function equip({ commit, keyring, signal }: Term, key: DataKey): Promise<void> {
  const Signing = await unlessAborted(keyring.newSigningKey(key), signal);
  await commit("keyring.equip", { KeyID: key.KeyID, Signing });
}

async function remove(
  { commit, state, clock, options }: Term,
  key: DataKey,
  reprieves: Reprieves,
): Promise<void> {
  if (tokenHolder(state.tables, key))
    return void reprieves.set(
      key,
      after(clock.now(), nanos(Math.max(options.keyring.gcThreshold, LEAST_REPRIEVE))),
    );
  await commit("keyring.remove", { KeyID: key.KeyID }).catch((error: unknown) => {
    // An operator was quicker, or an allocation that was lost has come back.
    if (!hasCode(error, "not-found", "conflict")) throw error;
  });
}

async function moveOn(term: Term, old: DataKey): Promise<void> {
  await rekey(term, old);
  await resealTokens(term, old);
  await resealVolumes(term, old);
}

/** One entry is in flight at a time, so other writes are not held up. */
async function rekey({ state, keyring, commit }: Term, old: DataKey): Promise<void> {
  const waiting = state.tables.variables.by("key", old.KeyID).map(variableKey);
  while (waiting.length > 0) {
    const { tables } = state;
    const key = present(activeKey(tables), "a retired key has a successor");
    const Variables: Reencrypted[] = [];
    for (let bytes = 0; bytes < ENOUGH_BYTES_PER_ENTRY && Variables.length < MOST_VARIABLES_PER_ENTRY;) {
      const next = waiting.pop();
      if (next === undefined) break;
      const variable = tables.variables.get(next);
      if (variable?.Encrypted?.KeyID !== old.KeyID) continue;
      const { Namespace, Path, ModifyIndex } = variable;
      const Data = keyring.encrypt(key, variable, keyring.decrypt(tables, variable));
      Variables.push({ Namespace, Path, ModifyIndex, Data });
      bytes += Data.length;
    }
    await commit("keyring.rekey", { KeyID: key.KeyID, Variables });
  }
}

function changeOrTime({ clock, signal }: Term, observed: Observed<Chore>, waitMs: number): Promise<void> {
  return abortable(signal, (resolve) => {
    const cancel = (): void => cancels.forEach((one) => one());
    const wake = (): void => resolve(cancel());
    const cancels = [observed.watch(wake), clock.after(waitMs, wake)];
    return cancel;
  });
}
