// Sprig's functions, but for the one that asks DNS. They are loaded only for a template that calls one.
import type { Functions } from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { SPRIG_PREFIX } from "../syntax/names.js";
import { chanceFunctions } from "./chance.js";
import { certificateFunctions } from "./crypto/certificates.js";
import { passwordFunctions } from "./crypto/passwords.js";
import { dictionaryFunctions } from "./dictionaries.js";
import { environmentFunctions } from "./environment.js";
import { listFunctions } from "./lists.js";
import { numberFunctions } from "./numbers.js";
import { pathFunctions } from "./paths.js";
import { patternFunctions } from "./patterns.js";
import { stringFunctions } from "./strings.js";
import { timeFunctions } from "./times.js";
import { urlFunctions } from "./urls.js";
import { valueFunctions } from "./values.js";
import { versionFunctions } from "./versions.js";
import { wordFunctions } from "./words.js";

const unprefixed: Functions<PassContext> = {
  ...certificateFunctions,
  ...passwordFunctions,
  ...chanceFunctions,
  ...dictionaryFunctions,
  ...environmentFunctions,
  ...listFunctions,
  ...numberFunctions,
  ...pathFunctions,
  ...patternFunctions,
  ...stringFunctions,
  ...timeFunctions,
  ...urlFunctions,
  ...valueFunctions,
  ...versionFunctions,
  ...wordFunctions,
};

export const library: Functions<PassContext> = Object.fromEntries(
  Object.entries(unprefixed).map(([name, definition]) => [SPRIG_PREFIX + name, definition]),
);
