export { type Client, startClient } from "./client.js";
export type { DriverSettings } from "./host/built-in-drivers.js";
export type { Host } from "./host/host.js";
export { type HostSettings, openHost } from "./host/open-host.js";
export type { ClientOptions } from "./options.js";
export type { ClientWorld } from "./session/session.js";
export type { TaskApiServer } from "./task-api/sockets.js";
export type { TemplateSettings } from "./templates/settings.js";
export { type NodeSimulation, simulateNodes } from "./simulated-nodes.js";
