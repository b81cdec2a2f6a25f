export * from "./access.js";
export * from "./claim.js";
export * from "./csi-volume.js";
export * from "./host-volume.js";
export * from "./plugin.js";
