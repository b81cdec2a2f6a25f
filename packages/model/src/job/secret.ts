import { quote } from "@drover/base";
import { about, block, freeForm, type Infer, isZero, many, string, stringMap } from "../schema/index.js";

/** What each provider's `config` can hold. */
const SETTING_OF = new Map([
  ["nomad", "namespace"],
  ["vault", "engine"],
]);

/** Its items become `${secret.NAME.KEY}` in its task's settings. */
export const Secret = block("secret", {
  Name: string().label(),
  Provider: string().required(),
  Path: string().required(),
  Config: freeForm(),
  Env: stringMap(),
}).check(function* ({ Name, Provider, Config, Env }) {
  if (!/^\w*$/.test(Name)) yield "A secret's name has only letters, digits and underscores.";
  const setting = SETTING_OF.get(Provider);
  if (setting === undefined) {
    const message = `The provider ${quote(Provider)} is not supported: drover has "nomad" and "vault", and no plugins.`;
    if (Provider !== "") yield about("Provider", message);
    return;
  }
  if (!isZero(Env)) yield about("Env", "env is for plugins. This provider takes config.");
  if (Object.entries(Config).some(([key, value]) => key !== setting || typeof value !== "string"))
    yield about("Config", `The config of the provider ${quote(Provider)} holds only ${setting}, as text.`);
  else if (![undefined, "kv", "kv_v1", "kv_v2"].includes(Config["engine"] as string | undefined))
    yield about("Config", 'engine must be "kv" or "kv_v2".');
});
export type Secret = Infer<typeof Secret>;

/** In a job or a group. Reading HCL hands them down to their tasks, and JSON has no such field. */
export const secretsOfTasks = many(Secret).onlyInherited().refused().because("In JSON, set it in each task.");
