export * from "./principal.js";
export { type Area, Rights } from "./rights.js";
export * from "./workload.js";
