export * from "./blocking.js";
export * from "./consul.js";
export * from "./rights/judge.js";
export * from "./rights/read.js";
export * from "./settings.js";
