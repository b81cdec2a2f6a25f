import { block, type Infer, parser, string } from "../../schema/index.js";

const DockerSettings = block("config", { endpoint: string() });
export type DockerSettings = Infer<typeof DockerSettings>;
export const parseDockerSettings = parser(DockerSettings);
export const parseDockerConfig = parser(block("config", { image: string().required() }));
