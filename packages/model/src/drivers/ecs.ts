import { isDictionary, mapValues, quote } from "@drover/base";
import {
  about,
  block,
  type Infer,
  many,
  type Parsed,
  parser,
  type Problem,
  string,
  strings,
  type Written,
} from "../schema/index.js";

const SINGLE = { most: 1 };

const VpcConfiguration = block("aws_vpc_configuration", {
  assign_public_ip: string(),
  security_groups: strings(),
  subnets: strings().required(),
}).check(choiceOf("assign_public_ip", "ENABLED", "DISABLED"));

const NetworkConfiguration = block("network_configuration", {
  aws_vpc_configuration: many(VpcConfiguration, SINGLE),
});

const EcsTask = block("task", {
  launch_type: string(),
  task_definition: string().required(),
  network_configuration: many(NetworkConfiguration, SINGLE),
}).check(choiceOf("launch_type", "EC2", "FARGATE"));

/** A task's `config`. In a driver's configuration, every block is a list. */
const EcsConfig = block("config", { task: many(EcsTask, SINGLE).required() });
export type EcsConfig = Infer<typeof EcsConfig>;
export type WrittenEcsConfig = Written<typeof EcsConfig>;

const parse = parser(EcsConfig);
const BLOCK_NAMES = new Set([EcsTask.name, NetworkConfiguration.name, VpcConfiguration.name]);

/** A block may also be written as a bare object. */
export function parseEcsConfig(json: unknown): Parsed<EcsConfig> {
  return parse(withBlocksAsLists(json));
}

function withBlocksAsLists(json: unknown): unknown {
  if (!isDictionary(json)) return json;
  return mapValues(json, (value, key) => {
    const items: unknown = isDictionary(value) ? [value] : value;
    return BLOCK_NAMES.has(key) && Array.isArray(items) ? items.map(withBlocksAsLists) : value;
  });
}

/** Unlike `oneOf`, it lets by a `${...}`. The client fills that in, and checks again. */
function choiceOf<K extends string>(key: K, ...choices: string[]): (record: Record<K, string>) => Problem[] {
  return ({ [key]: value }) =>
    value === "" || value.includes("${") || choices.includes(value)
      ? []
      : [about(key, `${key} must be ${choices.map(quote).join(" or ")}, not ${quote(value.slice(0, 60))}.`)];
}
