import type { Random } from "@drover/base";
import type { HclFunction } from "../evaluation/scope.js";
import { FatalFault } from "../fault.js";
import { collectionFunctions } from "./collections.js";
import { cryptoFunctions } from "./crypto.js";
import { dateFunctions } from "./dates.js";
import { anyValue, variadic } from "./define.js";
import { encodingFunctions } from "./encoding.js";
import { fileFunctions, type Files } from "./files.js";
import { formatFunctions } from "./format.js";
import { networkFunctions } from "./networks.js";
import { numberFunctions } from "./numbers.js";
import { regexFunctions } from "./regex.js";
import { stringFunctions } from "./strings.js";

/** The functions of Nomad's job files. None of them reads the time. */
export function standardFunctions(world: {
  random: Random;
  files?: Files | undefined;
}): Map<string, HclFunction> {
  return new Map(
    Object.entries({
      ...collectionFunctions,
      ...cryptoFunctions(world.random),
      ...dateFunctions,
      ...encodingFunctions,
      ...fileFunctions(world.files),
      ...formatFunctions,
      ...networkFunctions,
      ...numberFunctions,
      ...regexFunctions,
      ...stringFunctions,
      bcrypt: unavailable("bcrypt is not supported. Make the hash beforehand and pass it in a variable."),
      yamldecode: unavailable("yamldecode is not supported. Give the data as JSON and use jsondecode."),
    }),
  );
}

/** Not even `try` hides this, or the job would quietly differ from what Nomad makes of the same file. */
function unavailable(message: string): HclFunction {
  return variadic([], { each: anyValue }, () => {
    throw new FatalFault(message);
  });
}
