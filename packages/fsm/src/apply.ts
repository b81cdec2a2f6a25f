// Applies one entry to the tables. It reads nothing else, and causes nothing else.
import { DroverError, invariant, lookUp } from "@drover/base";
import type { Command, Transaction } from "./commands/command.js";
import { commands } from "./commands/commands.js";
import { trackChildren } from "./derived/children.js";
import { trackDeployments } from "./derived/deployment-progress.js";
import { trackJobs } from "./derived/job-standing.js";
import { trackNodes } from "./derived/node-standing.js";
import { trackPlugins } from "./derived/plugins.js";
import { trackRemoteTasks } from "./derived/remote-tasks.js";
import { trackRolls } from "./derived/rolls.js";
import { trackServices } from "./derived/services.js";
import { trackVolumes } from "./derived/volumes.js";
import type { Entry, Verdict } from "./entry.js";
import { eachTable, requestKey, type RequestResult } from "./tables/tables.js";

export function applyEntry(tx: Transaction, entry: Entry): Verdict {
  const verdict = runOnce(tx, entry);
  forgetExpiredRequests(tx);
  return verdict;
}

function runOnce(tx: Transaction, entry: Entry): Verdict {
  const { request } = entry;
  if (request === null) return run(tx, entry);
  const earlier = tx.requests.get(requestKey(request));
  if (earlier) return earlier.Verdict;
  if (tx.now > request.Deadline) {
    // This speaks only of this attempt. Its sender knows whether an earlier one, forgotten by now, is in doubt.
    const message = "The request reached the log after its deadline.";
    return { index: tx.index, refusal: { code: "unavailable", message, hint: "" } };
  }
  const verdict = run(tx, entry);
  // It asks for another attempt, so it must not be that attempt's answer too.
  if ("refusal" in verdict && verdict.refusal.code === "unavailable") return verdict;
  tx.requests.put({ Verdict: verdict, ModifyIndex: tx.index, ...request });
  return verdict;
}

function run(tx: Transaction, { type, body }: Entry): Verdict {
  const command = lookUp<Command>(commands, type);
  invariant(command, "every command of a supported level is known", { type });
  try {
    const result = command(tx, body as never);
    trackDeployments(tx);
    trackNodes(tx);
    trackRemoteTasks(tx);
    trackServices(tx);
    trackRolls(tx);
    trackJobs(tx);
    trackChildren(tx);
    trackPlugins(tx);
    trackVolumes(tx);
    return { index: tx.index, result };
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    const isUntouched = eachTable(tx).every(({ changes }) => changes.length === 0);
    invariant(isUntouched, "a command refuses before it changes anything", { type });
    return { index: tx.index, refusal: { code: error.code, message: error.message, hint: error.hint ?? "" } };
  }
}

function forgetExpiredRequests(tx: Transaction): void {
  const expired: RequestResult[] = [];
  for (const request of tx.requests.scan()) {
    if (request.Deadline >= tx.now) break;
    expired.push(request);
  }
  for (const request of expired) tx.requests.delete(request);
}
