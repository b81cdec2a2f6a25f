export * from "./consul.js";
export * from "./settings.js";
