// What the web pages show about a job.
import { about, block, many, string } from "../schema/index.js";

const LONGEST_DESCRIPTION = 1000;

export const JobUi = block("ui", {
  Description: string(),
  Links: many(block("link", { Label: string(), URL: string() })).diffAs("Link"),
}).check(function* ({ Description }) {
  if (Description.length > LONGEST_DESCRIPTION)
    yield about("Description", `A description can have at most ${LONGEST_DESCRIPTION} characters.`);
});
