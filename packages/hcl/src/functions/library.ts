import type { Random } from "@drover/base";
import type { HclFunction } from "../evaluation/scope.js";
import { bcryptFunction } from "./bcrypt.js";
import { collectionFunctions } from "./collections.js";
import { cryptoFunctions } from "./crypto.js";
import { dateFunctions } from "./dates.js";
import { encodingFunctions } from "./encoding.js";
import { fileFunctions, type Files } from "./files.js";
import { formatFunctions } from "./format.js";
import { networkFunctions } from "./networks.js";
import { numberFunctions } from "./numbers.js";
import { regexFunctions } from "./regex.js";
import { stringFunctions } from "./strings.js";
import { yamlDecoder } from "./yaml-decode.js";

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
      bcrypt: bcryptFunction(world.random),
      yamldecode: yamlDecoder(),
    }),
  );
}
