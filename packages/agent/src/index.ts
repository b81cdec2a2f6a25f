export { type Agent, startAgent } from "./agent.js";
export * from "./config/index.js";
export { runSimulatedNodes } from "./simulated-nodes.js";
export { forecastFromFile } from "./snapshot-forecast.js";
