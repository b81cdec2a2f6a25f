import type { Principal } from "@drover/acl";
import { denied, parseRequest } from "@drover/api";
import { quote } from "@drover/base";
import type { Job, ScenarioForecast } from "@drover/model";
import { rehearseRebalance } from "@drover/scheduler";
import { readsJobOf } from "../lists/catalogs.js";
import { admit } from "../operations/job-writes.js";
import type { ServerHandlers, ServingContext } from "../operations/serving.js";
import { rebalanceShownTo } from "../rebalance/operations.js";
import { forecast, type Question } from "./forecast.js";
import { rehearse } from "./rehearsals.js";

const OFFLINE = 'What-if can run elsewhere, with no limit: "operator snapshot save", and then -snapshot.';
const UNREHEARSED = "The rebalance itself has no such limit, and can be canceled at any time.";

export const forecastHandlers: ServerHandlers<"simulations.whatIf" | "rebalance.plan"> = {
  async "rebalance.plan"(context, _, signal, request) {
    const { rights } = context.guard.admit(request).principal;
    return rebalanceShownTo(rights, await rehearse(context, rehearseRebalance, UNREHEARSED, signal));
  },

  async "simulations.whatIf"(context, params, signal, request) {
    const { principal } = context.guard.admit(request);
    const { body } = parseRequest(request, params);
    const job = body.Job ? admitted(context, principal, params.namespace, body) : undefined;
    const { Fits, Scenarios } = await rehearse(
      context,
      (rehearsal) => forecast(rehearsal, body, job),
      OFFLINE,
      signal,
    );
    return { Fits, Scenarios: Scenarios.map((scenario) => shownTo(principal, scenario)) };
  },
};

function admitted(context: ServingContext, principal: Principal, namespace: string, { Job }: Question): Job {
  const carrier = { params: { namespace }, body: { Job, Namespace: "", Region: "" } };
  const { spec } = admit({ ...context, isPlaced: true }, carrier);
  if (principal.rights.inNamespace(spec.Namespace, "plan-job")) return spec;
  throw denied(principal, `the capability plan-job in the namespace ${quote(spec.Namespace)}`);
}

function shownTo({ rights }: Principal, scenario: ScenarioForecast): ScenarioForecast {
  const Jobs = scenario.Jobs.filter((job) => readsJobOf(rights, job));
  return { ...scenario, Jobs, HiddenJobs: scenario.Jobs.length - Jobs.length };
}
