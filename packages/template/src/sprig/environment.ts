// Like `env`, these see the task's variables and none of the agent's.
import { fixed, type Functions, string } from "../execution/define.js";
import { env } from "../functions/outside.js";
import type { PassContext } from "../pass.js";
import { replaceEach } from "../values/builder.js";

/** As in a shell, a digit or one of a few marks is a whole name. */
const REFERENCE = /\$(?:\{[^${}]*\}|[\d*#$@!?-]|\w+)/g;

export const environmentFunctions: Functions<PassContext> = {
  env: fixed([string], (name, { pass }) => env(name, pass) ?? ""),
  expandenv: fixed([string], (text, { pass, meter }) =>
    replaceEach(text, REFERENCE, meter, (found) => env(found.replace(/^\$\{?|\}$/g, ""), pass) ?? ""),
  ),
};
