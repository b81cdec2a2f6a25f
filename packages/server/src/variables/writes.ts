// Items are encrypted before they are proposed, and a command's result holds only ciphertext, so neither
// the log nor the remembered results ever see them.
import type { InputOf, Variable } from "@drover/api";
import { type Dictionary, DroverError, hasCode, unixNanos } from "@drover/base";
import { activeKey, lockedVariable, type VariableOutcome } from "@drover/fsm";
import {
  DEFAULT_NAMESPACE,
  DEFAULT_LOCK,
  type EncryptedItems,
  isEqual,
  requireItemsFit,
  requireVariablePath,
  type StoredVariable,
  variableKey,
  type VariableRef,
} from "@drover/model";
import { notLeading } from "../leader-route.js";
import { WithStatus } from "../operations/answering.js";
import type { WriteContext, Written } from "../operations/writing.js";
import { variableStub, withItems } from "./views.js";

type Put = InputOf<"variables.put">;
type Reply = Written<Variable | WithStatus<Variable>>;

const lockOperations = { "lock-acquire": acquire, "lock-renew": renew, "lock-release": release };
const LOCK_FLAGS = Object.keys(lockOperations) as (keyof typeof lockOperations)[];

export const variableWrites = {
  async "variables.put"(context: WriteContext, input: Put): Promise<Reply> {
    const { params, body } = input;
    const ref = { Namespace: params.namespace || body.Namespace || DEFAULT_NAMESPACE, Path: params.path };
    requireVariablePath(ref.Path);
    const [flag, another] = LOCK_FLAGS.filter((name) => params[name]);
    if (another) throw invalid("multiple lock operations");
    if (flag && params.cas !== null) throw invalid("CAS can't be used with lock operations");
    await context.keyring.load();
    return (flag ? lockOperations[flag] : put)(context, ref, input);
  },

  async "variables.delete"(
    context: WriteContext,
    { params }: InputOf<"variables.delete">,
  ): Promise<Written<WithStatus<Variable | null>>> {
    const ref = { Namespace: params.namespace, Path: params.path };
    await context.keyring.load();
    const { index, result } = await context.commit("variable.delete", { CheckIndex: params.cas, ...ref });
    return result.Done
      ? { index, result: new WithStatus(204, null) }
      : conflict(context, ref, result.Variable);
  },
};

async function put(context: WriteContext, ref: VariableRef, { params, body }: Put): Promise<Reply> {
  if (body.Lock) throw invalid("variable should not contain lock definition");
  if (isEmpty(body.Items)) throw invalid("variable missing required Items object");
  const Encrypted = encrypt(context, ref, body.Items);
  const written = await context.commit("variable.put", { CheckIndex: params.cas, Encrypted, ...ref });
  return reply(context, ref, written, body.Items);
}

async function acquire(context: WriteContext, ref: VariableRef, { body }: Put): Promise<Reply> {
  const ID = body.Lock?.ID || context.random.uuid();
  const held = context.state.tables.variables.get(variableKey(ref))?.Lock;
  const { TTL, LockDelay } = held?.ID === ID ? held : DEFAULT_LOCK;
  const Lock = { ID, TTL: body.Lock?.TTL ?? TTL, LockDelay: body.Lock?.LockDelay ?? LockDelay };
  const items = isEmpty(body.Items) ? undefined : body.Items;
  const Encrypted = items ? encrypt(context, ref, items) : null;
  return reply(context, ref, await context.commit("variable.acquire", { Lock, Encrypted, ...ref }), items);
}

async function renew(context: WriteContext, ref: VariableRef, input: Put): Promise<Reply> {
  const { raft, state, keyring, locks, signal } = context;
  const lockId = lockIdIn(input);
  // A leader that has been replaced would promise time that its successor knows nothing of.
  await raft.readBarrier(signal);
  if (!locks.isCurrent) throw notLeading();
  const variable = lockedVariable(state.tables.variables.get(variableKey(ref)));
  if (variable.Lock.ID !== lockId) throw new DroverError("conflict", "attempting to modify locked variable");
  // Nomad's client sends the whole variable back.
  const { Items } = input.body;
  if (!isEmpty(Items) && !isEqual(Items, keyring.decrypt(state.tables, variable)))
    throw new DroverError("invalid", "Renewing a lock cannot change the variable's items.", {
      hint: "To change them, acquire the lock again with its ID.",
    });
  if (!locks.renew(variable))
    throw new DroverError("conflict", "The lock has lapsed: it was not renewed in time.");
  return reply(context, ref, { index: variable.ModifyIndex, result: { Done: true, Variable: variable } });
}

async function release(context: WriteContext, ref: VariableRef, input: Put): Promise<Reply> {
  if (!isEmpty(input.body.Items)) throw invalid("lock release operation doesn't take variable items");
  return reply(context, ref, await context.commit("variable.release", { LockID: lockIdIn(input), ...ref }));
}

function encrypt(
  { keyring, state }: WriteContext,
  ref: VariableRef,
  items: Dictionary<string>,
): EncryptedItems {
  requireItemsFit(items);
  const key = activeKey(state.tables);
  if (key) return { KeyID: key.KeyID, Data: keyring.encrypt(key, ref, items) };
  // With a root key, the first data key is one commit away, and the write is retried by then.
  keyring.root();
  throw new DroverError("unavailable", "The keyring has no key yet.");
}

/** `sent` are the items that were written, if any were. */
function reply(
  context: WriteContext,
  ref: VariableRef,
  { index, result: { Done, Variable: variable } }: Written<VariableOutcome>,
  sent?: Dictionary<string>,
): Reply {
  if (!Done || !variable) return conflict(context, ref, variable);
  return {
    index,
    result: withItems(
      variableStub(variable, { toHolder: true }),
      sent ?? itemsOf(context, withKey(context, variable) ?? variable),
    ),
  };
}

/** Where there is no variable to show, Nomad shows a blank one. */
function conflict(
  context: WriteContext,
  ref: VariableRef,
  obstacle: StoredVariable | null,
): Written<WithStatus<Variable>> {
  const never = unixNanos(0);
  const variable = obstacle && withKey(context, obstacle);
  const shown = variable
    ? withItems(variableStub(variable), itemsOf(context, variable))
    : { ...ref, CreateIndex: 0, ModifyIndex: 0, CreateTime: never, ModifyTime: never, Items: {} };
  return { index: shown.ModifyIndex, result: new WithStatus(409, shown) };
}

/** Its key may have been removed since it was judged. If so it has been written since, and that is shown. */
function withKey({ state: { tables } }: WriteContext, variable: StoredVariable): StoredVariable | undefined {
  const hasKey = !variable.Encrypted || tables.dataKeys.peek(variable.Encrypted.KeyID) !== undefined;
  return hasKey ? variable : tables.variables.get(variableKey(variable));
}

/** The write is decided by now, so items that cannot be read must not turn its answer into an error. */
function itemsOf(
  { keyring, state: { tables }, principal }: WriteContext,
  variable: StoredVariable,
): Dictionary<string> {
  // Or a write that is made to conflict would do for a read.
  if (!principal.rights.onVariable(variable.Namespace, variable.Path, "read")) return {};
  try {
    return keyring.decrypt(tables, variable);
  } catch (error) {
    if (hasCode(error, "unreadable")) return {};
    throw error;
  }
}

function lockIdIn({ body }: Put): string {
  if (!body.Lock?.ID) throw invalid("missing lock ID");
  return body.Lock.ID;
}

function isEmpty(items: Dictionary<string>): boolean {
  return Object.keys(items).length === 0;
}

function invalid(message: string): DroverError {
  return new DroverError("invalid", message);
}
