export { MemoryDisk } from "./memory-disk.js";
export { MemoryMachine, type MachineSettings } from "./memory-machine.js";
export { type Behaviour, type Script, ScriptedDriver, type ScriptedRun } from "./scripted-driver.js";
export { type Reply, type Responder, ScriptedProber } from "./scripted-prober.js";
export { type ForeignTask, REMOTE_DRIVER, RemoteSystem } from "./remote-system.js";
export * from "./storage-system.js";
export { seal, unseal } from "../store/sealed.js";
