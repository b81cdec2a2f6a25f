import { childOf } from "@drover/base";

/** Never aborts, and takes any number of listeners. */
export const FOREVER = childOf(new AbortController().signal).controller.signal;
