export { LoneState } from "./lone-state.js";
export * from "./plans.js";
export { sampleHistory } from "./sample-history.js";
