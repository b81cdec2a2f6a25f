import { getHeapStatistics, setFlagsFromString } from "node:v8";

const LARGE_HEAP_BYTES = 1 << 30;
const HEAP_CHECK_MS = 5000;

/**
 * The V8 of Node 20 optimises a function after a few hundred calls. A server's write path has hundreds of
 * small ones, so compiling took a quarter of its CPU over the first thousand writes. Later versions of V8
 * wait about this much longer by themselves, and no longer have the flag.
 */
export function optimiseOnlyHotCode(): void {
  if (process.versions.v8.startsWith("11.3.")) setFlagsFromString("--interrupt-budget=600000");
}

/**
 * For an agent whose machine is there for its tasks. Under steady work, such as checks, V8 would let its young objects
 * take 32 MiB or more, and the old ones four times what is in use. Its later versions may not know these flags.
 */
export function keepHeapSmall(): void {
  if (Number.parseInt(process.versions.v8, 10) > 13) return;
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=50");
}

/** For a server. Room to double costs little while its heap is small, and saves much collecting. Past 1 GiB it is too dear. */
export function keepLargeHeapTight(): void {
  if (Number.parseInt(process.versions.v8, 10) > 13) return;
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString("--heap-growing-percent=30");
    clearInterval(timer);
  }, HEAP_CHECK_MS).unref();
}
