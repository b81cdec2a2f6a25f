// What-if on a snapshot file, with no server.
import { parseCarriedJob, parseRequest, type WrittenBodyOf } from "@drover/api";
import { damaged, gzip, readArchive, requireLevel } from "@drover/archive";
import { atOnce } from "@drover/base";
import { findBrokenReference, ONLY_ROW, ReplicatedState } from "@drover/fsm";
import { accepted, complete, type Forecast, SchedulerConfig } from "@drover/model";
import { Rehearsal } from "@drover/scheduler";
import { withImpliedOffline } from "../admission/implied.js";
import { forecast } from "./forecast.js";

/** `namespace` is the job's, if it is not to be its own. It needs no root key, since it decrypts nothing. */
export async function forecastFromSnapshot(
  archive: AsyncIterable<Uint8Array>,
  {
    namespace,
    ...written
  }: WrittenBodyOf<"simulations.whatIf"> & { readonly namespace?: string | undefined },
): Promise<Forecast> {
  const { body } = parseRequest({
    name: "simulations.whatIf",
    params: {},
    body: Buffer.from(JSON.stringify(written)),
  });
  const spec = body.Job && accepted("The job", parseCarriedJob(body));

  const state = new ReplicatedState();
  await readArchive(gzip.decompress(archive), (meta, slices) => {
    requireLevel(meta);
    return state.restore(0, slices);
  });
  const { tables } = state;
  const problem = atOnce(findBrokenReference(tables));
  if (problem !== undefined) throw damaged(problem);

  const job = spec && withImpliedOffline(tables, { ...spec, Namespace: namespace || spec.Namespace });
  const config = tables.schedulerConfig.get(ONLY_ROW) ?? complete(SchedulerConfig, {});
  return atOnce(forecast(new Rehearsal(atOnce(state.sandbox()), config), body, job));
}
