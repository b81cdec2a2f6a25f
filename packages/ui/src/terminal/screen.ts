// xterm.js is larger than all the rest together, so this is loaded for the first terminal.
import type { CommandInput, ExecOutput, TerminalSize } from "@drover/sdk/browser";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { styleWithinPolicy } from "./styling.js";

/** Gives the command's exit code. What it printed stays on the screen until the signal aborts. */
export async function runOnScreen(
  element: HTMLElement,
  execute: (input: CommandInput) => AsyncIterable<ExecOutput>,
  { signal, onLeave }: { signal: AbortSignal; onLeave: () => void },
): Promise<number | undefined> {
  const { fontFamily, backgroundColor: background } = getComputedStyle(element);
  styleWithinPolicy(signal);
  const terminal = new Terminal({ fontFamily, fontSize: 13, cursorBlink: true, theme: { background } });
  const fitter = new FitAddon();
  const resizes = new ResizeObserver(() => fitter.fit());
  signal.addEventListener("abort", () => {
    resizes.disconnect();
    terminal.dispose();
  });
  terminal.loadAddon(fitter);
  terminal.open(element);
  fitter.fit();
  resizes.observe(element);
  terminal.attachCustomKeyEventHandler(({ key, shiftKey }) => {
    if (key === "Escape" && shiftKey) onLeave();
    return !(key === "Escape" && shiftKey);
  });
  terminal.focus();

  const stdin = pushed<Uint8Array>((push) => {
    terminal.onData((text) => push(new TextEncoder().encode(text)));
    terminal.onBinary((text) => push(Uint8Array.from(text, (one) => one.charCodeAt(0))));
  });
  const sizes = pushed<TerminalSize>((push) => {
    push({ rows: terminal.rows, columns: terminal.cols });
    terminal.onResize(({ rows, cols }) => push({ rows, columns: cols }));
  });
  try {
    for await (const output of execute({ stdin, sizes })) {
      if ("exitCode" in output) return output.exitCode;
      terminal.write(output.data);
    }
    return undefined;
  } finally {
    if (!signal.aborted) terminal.options.disableStdin = true;
  }
}

/** What `subscribe` pushes, from this moment on, and with no end. */
function pushed<T>(subscribe: (push: (item: T) => void) => void): AsyncIterable<T> {
  const items: T[] = [];
  let wake = (): void => {};
  subscribe((item) => {
    items.push(item);
    wake();
  });
  return (async function* () {
    for (;;) {
      while (items.length > 0) yield* items.splice(0);
      await new Promise<void>((resolve) => (wake = resolve));
    }
  })();
}
