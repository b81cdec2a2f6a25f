// Reads a task's `secret` blocks, once for its allocation, from where templates read.
import { childOf, type Dictionary, DroverError, isDictionary, quote } from "@drover/base";
import type { Secret } from "@drover/model";
import type { Answer, Query, Secret as VaultAnswer, Variable } from "@drover/template";
import type { TaskContext } from "../allocations/context.js";
import { event, tell } from "../tasks/events.js";
import { taskInterpolator } from "../tasks/run-spec.js";
import { namesUsedBy } from "./conceal.js";
import { readerOf } from "./renderer.js";
import { type Asker, feedOf } from "./sources.js";
import type { News } from "./watches.js";

/** Waits for each that is missing or forbidden, and says so. Gives their items by the names of their variables. */
export async function readSecrets(asker: Asker, signal: AbortSignal): Promise<Dictionary<string>> {
  const variables: [string, string][] = [];
  for (const secret of asker.context.task.Secrets ?? []) {
    const answer = await firstAnswer(asker, secret, signal);
    for (const [key, value] of Object.entries(itemsIn(answer, secret)))
      variables.push([
        `secret.${secret.Name}.${key}`,
        typeof value === "string" ? value : JSON.stringify(value),
      ]);
  }
  const known = Object.fromEntries(variables);
  // Left as it is, a mistyped name would become the password.
  const unknown = namesUsedBy(asker.context.task).find(
    (name) => name.startsWith("secret.") && !Object.hasOwn(known, name),
  );
  if (unknown) throw new DroverError("invalid", `no secret block of this task gives \${${unknown}}`);
  return known;
}

function queryOf(context: TaskContext, { Provider, Path, Config }: Secret): Query {
  const { job, node } = context.allocation;
  const path = taskInterpolator(context)(Path).split("/").filter(Boolean).join("/");
  const names = { key: `secret ${path}`, description: path };
  if (Provider === "vault") return { kind: "vault.read", path, ...names };
  const namespace = (Config["namespace"] as string | undefined) || job.Namespace;
  return { kind: "nomad.var", namespace, region: node.region, path, ...names };
}

async function firstAnswer(asker: Asker, secret: Secret, wanted: AbortSignal): Promise<Answer> {
  const { context } = asker;
  const { controller, release } = childOf(wanted);
  let outcome: Answer | DroverError | undefined;
  const hear = (news: News): void => {
    if (controller.signal.aborted) return;
    const lack =
      "answer" in news ? (news.answer ? undefined : "it does not exist") : Object.values(news).join();
    const problem = `${quote(secret.Name)} at ${secret.Path}: ${lack}`;
    // An allocation that was lost has no rights left, and its poststop task would keep it from ever ending.
    const isHopeless = "refusal" in news || ("denial" in news && context.allocation.stopping.isSet);
    if (lack !== undefined && !isHopeless)
      return tell(context, event("Secrets", `Waiting for the secret ${problem}`));
    outcome = "answer" in news ? news.answer : new DroverError("invalid", problem);
    controller.abort();
  };
  try {
    await feedOf(queryOf(context, secret), asker)({ hear, ...readerOf(context) }, controller.signal);
  } catch (error) {
    if (!outcome) throw error;
  } finally {
    release();
  }
  if (outcome instanceof DroverError) throw outcome;
  if (!outcome) throw new DroverError("unavailable", `${quote(secret.Name)} could not be read`);
  return outcome;
}

function itemsIn(answer: Answer, { Name, Provider, Config }: Secret): Dictionary<unknown> {
  if (Provider === "nomad") return (answer as Variable).Items ?? {};
  const { data } = answer as VaultAnswer;
  const items = Config["engine"] === "kv_v2" ? data?.["data"] : data;
  if (isDictionary(items)) return items;
  throw new DroverError("invalid", `${quote(Name)} holds no items: check its path and its engine`);
}
