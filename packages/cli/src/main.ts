import { messageOf, systemCode } from "@drover/base";
import { dispatch } from "./command-line/dispatch.js";
import { commands } from "./commands.js";

/** What a shell reports for a program that SIGPIPE ended, which is how others end when their reader leaves. */
const READER_GONE = 141;

const outputs = [process.stdout, process.stderr];
for (const stream of outputs) {
  stream.on("error", (error) => {
    if (systemCode(error) === "EPIPE") process.exit(READER_GONE);
    if (stream === process.stdout) process.stderr.write(`Cannot write the output: ${messageOf(error)}\n`);
    process.exit(1);
  });
}

const code = await dispatch(commands, process.argv.slice(2), process);
// Exiting drops what a slow reader has not yet taken.
await Promise.all(outputs.map((stream) => new Promise((flushed) => stream.write("", flushed))));
process.exit(code);
