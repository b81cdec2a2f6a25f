import { spawnSync } from "node:child_process";
import type { Cancel } from "@drover/base";

/** Node itself puts the terminal back when it exits, but not when most signals end it. */
const FATAL_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;

export interface Keyboard {
  setRawMode?(isRaw: boolean): unknown;
}

/** Until it is undone, or the process ends, every key is read as it is pressed and none has a meaning here. */
export function enterRawMode(keyboard: Keyboard): Cancel {
  const leave = (): void => {
    for (const name of FATAL_SIGNALS) process.off(name, die);
    keyboard.setRawMode?.(false);
  };
  const die = (name: NodeJS.Signals): void => {
    leave();
    process.kill(process.pid, name);
  };
  for (const name of FATAL_SIGNALS) process.on(name, die);
  keyboard.setRawMode?.(true);
  // Node's raw mode still adds a return to each line feed, which garbles full-screen programs.
  spawnSync("stty", ["-opost"], { stdio: ["inherit", "ignore", "ignore"] });
  return leave;
}
