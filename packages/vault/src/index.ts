export * from "./secrets.js";
export * from "./term.js";
export * from "./tokens.js";
export * from "./vault.js";
