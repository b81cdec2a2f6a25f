export { addressesOf, type AgentAddresses, type Endpoints } from "./addresses.js";
export { driverSettingsOf } from "./drivers.js";
export type { AgentFlags } from "./flags.js";
export { type ConfigSources, loadAgentConfig, type LoadedConfig } from "./load.js";
export { isRawExecEnabled } from "./options.js";
export { pluginProgramsOf, withoutPluginSecrets } from "./plugins.js";
export { secretIn } from "./schema/server.js";
export { type AgentConfig, logSettingsOf } from "./schema/agent.js";
export type { Telemetry } from "./schema/telemetry.js";
