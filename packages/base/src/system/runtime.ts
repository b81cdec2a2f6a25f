import { setFlagsFromString } from "node:v8";

/**
 * The V8 of Node 20 optimises a function after a few hundred calls. A server's write path has hundreds of
 * small ones, so compiling took a quarter of its CPU over the first thousand writes. Later versions of V8
 * wait about this much longer by themselves, and no longer have the flag.
 */
export function optimiseOnlyHotCode(): void {
  if (process.versions.v8.startsWith("11.3.")) setFlagsFromString("--interrupt-budget=600000");
}
