#!/usr/bin/env node
// CommonJS, because libuv reads this setting before an ES module would get to run. With the default
// of four threads, a few slow file operations can hold up Raft's synced writes.
process.env.UV_THREADPOOL_SIZE ??= "16";

void import("../dist/cli.js");
