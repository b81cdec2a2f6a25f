// The least that a job must give up to be placed. Nothing is worked out: each candidate is put to the scheduler.
import { nextVersion } from "@drover/fsm";
import { isZero, type Job, type JobPatch, type Remedy } from "@drover/model";
import { schedule } from "../plans/schedule.js";
import { type Concession, concessionsFor } from "./concessions.js";
import type { Diagnosis, JobBrief } from "./diagnose.js";
import { inSafeOrder, patched } from "./patch.js";

/** It schedules the job up to a few hundred times. */
const MOST_ALLOCATIONS = 1000;
const MOST_CONCESSIONS = 16;

/** How far each is made. */
type Offer = ReadonlyMap<Concession, number>;
type Trial = (offer: Offer) => Generator<void, boolean>;

/** What servers would make of a job that is submitted. Undefined if they would refuse it. */
type Admit = (job: Job) => Job | undefined;

/** One change if any will do, the cheapest. Otherwise several, none of which could be any smaller. */
export function* findRemedy(
  brief: JobBrief,
  diagnoses: readonly Diagnosis[],
  admit: Admit,
): Generator<void, Remedy | undefined> {
  const { job } = brief;
  if (job.TaskGroups.reduce((sum, { Count }) => sum + Count, 0) > MOST_ALLOCATIONS) return undefined;
  const all = diagnoses.flatMap(({ report, misses }) => concessionsFor(job, report.TaskGroup, misses));
  const concessions = [...new Map(all.map((one) => [one.key, one])).values()].slice(0, MOST_CONCESSIONS);
  const fits: Trial = (offer) => placesWhole(brief, admit(patched(job, patchOf(offer))));

  const singles: Offer[] = [];
  for (const one of concessions) {
    const offer = new Map([[one, one.most]]);
    if (yield* fits(offer)) singles.push(yield* eased(offer, one, fits));
  }
  const best = singles.sort((a, b) => costOf(a) - costOf(b))[0] ?? (yield* together(concessions, fits));
  return best && { Changes: made(best).map(([one, degree]) => one.describe(degree)), Patch: patchOf(best) };
}

/** Gives up everything, and then takes back what it can, the dearest first. */
function* together(concessions: readonly Concession[], fits: Trial): Generator<void, Offer | undefined> {
  let offer: Offer = new Map(concessions.map((one) => [one, one.most]));
  if (concessions.length < 2 || !(yield* fits(offer))) return undefined;
  for (const one of concessions.toSorted((a, b) => b.cost(1) - a.cost(1)))
    offer = yield* eased(offer, one, fits);
  return offer;
}

/** An offer that fits, with as little of one concession as still does. */
function* eased(offer: Offer, one: Concession, fits: Trial): Generator<void, Offer> {
  const at = (degree: number): Offer => new Map([...offer, [one, degree]]);
  if (offer.size > 1 && (yield* fits(at(0)))) return at(0);
  let [tooLittle, enough] = [0, one.most];
  while (enough - tooLittle > 1) {
    const middle = Math.floor((tooLittle + enough) / 2);
    if (yield* fits(at(middle))) enough = middle;
    else tooLittle = middle;
  }
  return at(enough);
}

/** A plan holds only the first step of a rollout, so it is also tried with all of it in one step. */
function* placesWhole(brief: JobBrief, spec: Job | undefined): Generator<void, boolean> {
  if (!spec) return false;
  const atOnce = { ...spec, TaskGroups: spec.TaskGroups.map((group) => ({ ...group, Update: null })) };
  for (const one of spec.TaskGroups.some(({ Update }) => Update) ? [atOnce, spec] : [spec]) {
    yield;
    const job = nextVersion(brief.job, one, { index: brief.index + 1, now: brief.now });
    if (!isZero((yield* schedule({ ...brief, job })).outcome.FailedTGAllocs)) return false;
  }
  return true;
}

function made(offer: Offer): [Concession, number][] {
  return [...offer].filter(([, degree]) => degree > 0);
}

function patchOf(offer: Offer): JobPatch[] {
  return inSafeOrder(made(offer).flatMap(([one, degree]) => one.patch(degree)));
}

function costOf(offer: Offer): number {
  return made(offer).reduce((sum, [one, degree]) => sum + one.cost(degree), 0);
}
