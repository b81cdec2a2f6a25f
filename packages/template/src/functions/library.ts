// Every function of a job's templates but Sprig's.
import { consulFunctions } from "../data/consul.js";
import { serviceFunctions } from "../data/services.js";
import { variableFunctions } from "../data/variables.js";
import { vaultFunctions } from "../data/vault.js";
import { builtIns } from "../execution/built-ins.js";
import type { Functions } from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { collectionFunctions } from "./collections.js";
import { formatFunctions } from "./formats.js";
import { numberFunctions } from "./numbers.js";
import { outsideFunctions } from "./outside.js";
import { scratchFunctions } from "./scratch.js";
import { spewFunctions } from "./spew.js";
import { textFunctions } from "./text.js";

export const library: Functions<PassContext> = {
  ...builtIns,
  ...serviceFunctions,
  ...variableFunctions,
  ...consulFunctions,
  ...vaultFunctions,
  ...outsideFunctions,
  ...collectionFunctions,
  ...formatFunctions,
  ...numberFunctions,
  ...scratchFunctions,
  ...spewFunctions,
  ...textFunctions,
};
