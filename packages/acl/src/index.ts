export * from "./principal.js";
export { type Area, isConfining, Rights } from "./rights.js";
export * from "./workload.js";
