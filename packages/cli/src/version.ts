import { NOMAD_VERSION, VERSION } from "@drover/base";
import { defineCommand } from "./command-line/command.js";

export const command = defineCommand({
  args: [],
  flags: {},
  run: ({ terminal }) => terminal.print([`drover v${VERSION}`, `Compatible with Nomad v${NOMAD_VERSION}`]),
});
