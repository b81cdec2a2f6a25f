// A job in the API's JSON, bare or as `{"Job": ...}`.
import { isDictionary } from "@drover/base";
import { evaluate, parseJson, Scope, type Source, toPlain } from "@drover/hcl";
import { isZero, Job, reader } from "@drover/model";
import type { Decoded } from "./decoding/decode.js";
import { describeWarning, locatedError } from "./decoding/judge.js";
import { placeOf } from "./decoding/place.js";

const readJob = reader(Job);

export function readJsonJob(source: Source): Decoded<typeof Job> {
  const tree = parseJson(source);
  const [json, root] = [toPlain(evaluate(tree, Scope.root())), placeOf(tree)];
  const members = isDictionary(json) ? Object.entries(json) : [];
  const wrapped = members.find(([key]) => key.toLowerCase() === "job");
  const place = root.part("Job") ?? root;

  const reading = readJob(wrapped ? wrapped[1] : json);
  if (reading.problems) throw locatedError(Job, place, reading.problems);
  const beside = wrapped && members.find((member) => member !== wrapped && !isZero(member[1]));
  return {
    written: reading.written,
    place,
    warnings: beside
      ? [describeWarning((root.part(beside[0]) ?? root).span, 'Only "Job" is read from this file.')]
      : [],
  };
}
