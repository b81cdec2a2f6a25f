// Renders templates in the cluster of ../recorded/cluster.json, which is also the one that Nomad was recorded in.
import { readFileSync } from "node:fs";
import { type Dictionary, lookUp, seededRandom, systemClock } from "@drover/base";
import type { KeyValue } from "../data/consul-answers.js";
import type { Answer, Query, ServiceInstance, Variable } from "../data/queries.js";
import { render, type Rendering } from "../render.js";
import type { Surroundings } from "../surroundings.js";
import { parseTemplate, type Template } from "../syntax/index.js";

interface Contents {
  readonly env: Dictionary<string>;
  readonly keys: Dictionary<string>;
  readonly variables: readonly Pick<Variable, "Namespace" | "Path" | "Items">[];
  readonly services: readonly Pick<
    ServiceInstance,
    "ServiceName" | "Address" | "Port" | "Tags" | "Meta" | "Health"
  >[];
}

const contents = JSON.parse(
  readFileSync(new URL("../recorded/cluster.json", import.meta.url), "utf8"),
) as Contents;
const INDEXES = { CreateIndex: 1, ModifyIndex: 2 };
const PLACE = {
  Namespace: "default",
  NodeID: "n1",
  NodeName: "node1",
  Datacenter: "dc1",
  JobID: "shop",
  AllocID: "a1",
};

const variables = contents.variables.map((one) => ({
  ...one,
  ...INDEXES,
  CreateTime: 1.7e18,
  ModifyTime: 1.8e18,
}));
const instances = contents.services.map((one) => ({
  ...one,
  ...PLACE,
  ID: `${one.ServiceName}-${one.Port}`,
}));
const pairs = Object.entries(contents.keys).map(([Key, text]): KeyValue => ({
  Key,
  Value: Buffer.from(text).toString("base64"),
  ...INDEXES,
  LockIndex: 0,
  Flags: 0,
}));

/** Other regions and datacenters never answer, and nor does Vault. */
function answer(query: Query): Answer | undefined {
  if (("region" in query && query.region !== "global") || ("datacenter" in query && query.datacenter))
    return undefined;
  const named = (name: string): ServiceInstance[] =>
    instances.filter(({ ServiceName }) => ServiceName === name);
  switch (query.kind) {
    case "nomad.service":
      return named(query.name)
        .filter(({ Health }) => !query.passing || Health !== "critical")
        .slice(0, query.choose?.count);
    case "health.service":
      return named(query.name);
    case "nomad.services":
    case "catalog.services":
      return [...new Set(instances.map(({ ServiceName }) => ServiceName))].map((ServiceName) => ({
        ServiceName,
        Tags: [...new Set(named(ServiceName).flatMap(({ Tags }) => Tags))],
      }));
    case "nomad.var":
      return (
        variables.find(({ Namespace, Path }) => Namespace === query.namespace && Path === query.path) ?? null
      );
    case "nomad.var.list":
      return variables.filter(
        ({ Namespace, Path }) => [Namespace, "*"].includes(query.namespace) && Path.startsWith(query.prefix),
      );
    case "kv.get":
      return pairs.find(({ Key }) => Key === query.path) ?? null;
    case "kv.list":
      return pairs.filter(({ Key }) => Key.startsWith(query.prefix));
    default:
      return undefined;
  }
}

export function sampleSurroundings(changes: Partial<Surroundings> = {}): Surroundings {
  const refuse = (): never => {
    throw new Error("there is nothing outside");
  };
  return {
    clock: systemClock,
    random: seededRandom(1),
    namespace: "default",
    region: "global",
    errorOnMissingKey: false,
    denylist: ["plugin", "writeToFile"],
    env: (name) => lookUp(contents.env, name),
    lookUp: answer,
    file: refuse,
    writeToFile: refuse,
    plugin: refuse,
    sockaddr: refuse,
    ...changes,
  };
}

/** Makes passes as a client does: each has the answers to what the one before asked, and the first has none. */
export async function settled(template: Template, changes: Partial<Surroundings> = {}): Promise<Rendering> {
  const surroundings = sampleSurroundings(changes);
  const watched = new Set<string>();
  const gated = (query: Query): Answer | undefined =>
    watched.has(query.key) ? surroundings.lookUp(query) : undefined;
  for (;;) {
    const rendering = await render(
      template,
      { ...surroundings, lookUp: gated },
      new AbortController().signal,
    );
    if (rendering.used.every(({ key }) => watched.has(key))) return rendering;
    for (const { key } of rendering.used) watched.add(key);
  }
}

export async function textOf(source: string, changes: Partial<Surroundings> = {}): Promise<string> {
  return Buffer.from((await settled(parseTemplate(source), changes)).output).toString();
}
