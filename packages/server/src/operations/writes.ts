// Runs a write on the leader.
import type { Principal } from "@drover/acl";
import { isOperation, NEEDS_PATIENCE, type OperationName, parseRequest, type Request } from "@drover/api";
import { DroverError, hasCode, once, quote } from "@drover/base";
import { type ForwardedWrite, type OperationAnswer, PLAIN_ANSWER } from "@drover/rpc";
import { aclWrites } from "../acl/index.js";
import { housekeepingWrites } from "../housekeeping/operations.js";
import { keyringWrites } from "../keyring/operations.js";
import { notLeading } from "../leader-route.js";
import { autopilotWrites } from "../membership/autopilot.js";
import { rebalanceWrites } from "../rebalance/operations.js";
import { schedulerConfigWrites } from "../scheduler-config/operations.js";
import { serviceWrites } from "../services/operations.js";
import { csiVolumeWrites } from "../storage/csi-volumes.js";
import { hostVolumeWrites } from "../storage/host-volumes.js";
import { volumeSnapshotWrites } from "../storage/external.js";
import { upgradeWrites } from "../upgrades/operations.js";
import { variableWrites } from "../variables/writes.js";
import { allocationWrites } from "./allocation-writes.js";
import { answerWith } from "./answering.js";
import { childWrites } from "./child-writes.js";
import { deploymentWrites } from "./deployment-writes.js";
import { dryRuns } from "./dry-run.js";
import { jobWrites } from "./job-writes.js";
import { namespaceWrites } from "./namespaces.js";
import { nodePoolWrites } from "./node-pools.js";
import { nodeWrites } from "./node-writes.js";
import { remoteTaskWrites } from "./remote-tasks.js";
import { scalingWrites } from "./scaling.js";
import { versionWrites } from "./version-writes.js";
import { ShortOfTime, type WriteContext, type WriteHandlers, type WritingTerm } from "./writing.js";

const handlers: WriteHandlers = {
  ...jobWrites,
  ...dryRuns,
  ...childWrites,
  ...versionWrites,
  ...scalingWrites,
  ...allocationWrites,
  ...deploymentWrites,
  ...nodeWrites,
  ...nodePoolWrites,
  ...remoteTaskWrites,
  ...namespaceWrites,
  ...serviceWrites,
  ...variableWrites,
  ...housekeepingWrites,
  ...keyringWrites,
  ...aclWrites,
  ...autopilotWrites,
  ...schedulerConfigWrites,
  ...csiVolumeWrites,
  ...volumeSnapshotWrites,
  ...hostVolumeWrites,
  ...upgradeWrites,
  ...rebalanceWrites,
};

export function runWrite(
  term: WritingTerm,
  write: ForwardedWrite,
  wanted: AbortSignal,
): Promise<OperationAnswer> {
  const { Name: name, Params: params, Body: body, Credentials: credentials } = write;
  if (!isOperation(name, "write"))
    return Promise.reject(new DroverError("invalid", `${quote(name)} is not a write.`));
  if (term.signal.aborted) return Promise.reject(notLeading());
  const request = { name, params, body, credentials };
  return term.guard.audited(request, () => run(term, request, write, wanted));
}

async function run<N extends OperationName<"write">>(
  term: WritingTerm,
  request: Request<N>,
  { RequestID: ID, Deadline, IsGuarded, IsPatient = false }: ForwardedWrite,
  wanted: AbortSignal,
): Promise<OperationAnswer> {
  const { guard, raft } = term;
  const input = once(() => parseRequest(request));
  const admit = (): Principal => guard.admit(request, input, guard.isOn || IsGuarded).principal;
  let principal: Principal;
  try {
    principal = admit();
  } catch (error) {
    if (!hasCode(error, "forbidden")) throw error;
    // A leader that has been replaced would not know a new token. What it lets in, it cannot commit.
    await raft.readBarrier(wanted);
    principal = admit();
  }
  const context: WriteContext = {
    principal,
    isDecided: () => term.state.verdictOn({ ID, Deadline }) !== undefined,
    isPatient: IsPatient,
    isPlaced: Boolean(request.params["region"]),
    requestId: ID,
    commitAside: term.commit,
    ...term,
    signal: wanted,
    commit: (type, command) => term.commit(type, command, { ID, Deadline }),
  };
  try {
    const { index, result } = await handlers[request.name](context, input());
    return { ...answerWith(result), Index: index };
  } catch (error) {
    if (error instanceof ShortOfTime) return { ...PLAIN_ANSWER, Status: NEEDS_PATIENCE };
    throw error;
  }
}
