// Blocks for features that this version lacks. Files often hold them only to turn the feature off, which is
// accepted. Turning one on is refused, so that nobody believes an agent to be protected when it is not.
import { block, bool, type Field } from "@drover/model";
import { lacking } from "./kinds.js";

const off = (reason: string): Field<boolean, boolean> => bool().refused().because(reason);

const NO_UI = "It has no web pages.";

export const Ui = block("ui", {
  Enabled: off(NO_UI),
  ...lacking(NO_UI, "consul", "content_security_policy", "label", "show_cli_hints", "vault"),
});
