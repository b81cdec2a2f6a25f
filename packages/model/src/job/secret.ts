import { block, freeForm, string, stringMap } from "../schema/index.js";

export const Secret = block("secret", {
  Name: string().label(),
  Provider: string().required(),
  Path: string().required(),
  Config: freeForm(),
  Env: stringMap(),
});
