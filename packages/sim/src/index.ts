export { type ClusterShape, SimulatedCluster } from "./cluster.js";
