export { MemoryStore } from "../memory-store.js";
export { rejection } from "./rejection.js";
export { SimulatedClock } from "./simulated-clock.js";
