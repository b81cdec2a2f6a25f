import { type JobFile, type JobFileInput, readJobFile } from "../job-file.js";

/** Reads text as the file `web.hcl`. */
export function jobFileOf(text: string, input: Partial<JobFileInput> = {}): JobFile {
  return readJobFile({ name: "web.hcl", bytes: Buffer.from(text), ...input });
}

/** A job of one task. The job's own part is on line 2, the group's on line 4 and the task's on line 6. */
export function jobText({ job = "", group = "", task = "" } = {}): string {
  return `job "web" {
  ${job}
  group "app" {
    ${group}
    task "main" {
      ${task}
      driver = "raw_exec"
      config { command = "true" }
    }
  }
}
`;
}
