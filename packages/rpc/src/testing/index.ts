export { SimulatedNetwork } from "./simulated-network.js";
