#!/usr/bin/env node
// CommonJS, because libuv reads this setting before an ES module would get to run. With the default
// of four threads, a few slow file operations can hold up Raft's synced writes.
process.env.UV_THREADPOOL_SIZE ??= "16";

// An agent takes a while to load. It has read no files yet, so there is nothing to reload and no cause to die.
if (process.argv[2] === "agent") process.on("SIGHUP", () => {});

void import("../dist/cli.js");
