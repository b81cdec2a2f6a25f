export { LoneState } from "./lone-state.js";
export * from "./plans.js";
