import { block, type Infer, string, strings } from "../schema/index.js";

const LONGEST_NAME = 128;

/** A command that operators can run in the task by its name. */
export const Action = block("action", {
  Name: string().label(),
  Command: string().required(),
  Args: strings(),
}).check(function* hasPlainName({ Name }) {
  if (Name.length > LONGEST_NAME || /[\0\s]/.test(Name))
    yield `An action's name has up to ${LONGEST_NAME} characters, and no spaces or null characters.`;
});
export type Action = Infer<typeof Action>;
