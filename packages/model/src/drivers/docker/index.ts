export {
  type DockerConfig,
  type DockerMount,
  parseDockerConfig,
  parseFilledDockerConfig,
  type WrittenDockerConfig,
} from "./config.js";
export { type ImageReference, readImage, readUlimit, readVolume } from "./notation.js";
export { type DockerSettings, parseDockerSettings } from "./settings.js";
