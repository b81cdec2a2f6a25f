// The table of operations as an OpenAPI 3.1 document.
import { type Dictionary, VERSION } from "@drover/base";
import { type Block, type FieldEntry, Job, type Shape } from "@drover/model";
import type { Operation } from "./operation.js";
import type { Param } from "./params.js";
import { operations } from "./table.js";

type Schema = Dictionary<unknown>;

const TEXT = { type: "string" };
const JOB = { $ref: "#/components/schemas/Job" };
const REGION = { name: "region", in: "query", description: "The region that is to answer.", schema: TEXT };

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, operation] of Object.entries<Operation>(operations)) {
    const [method = "", pattern = "", query] = operation.route.split(/[ ?]/);
    // OpenAPI tells no two paths apart by their queries, but does by a fragment, which is never sent.
    const path = pattern.replace(/[:*](\w+)/g, "{$1}") + (query ? `#${query}` : "");
    (paths[path] ??= {})[method.toLowerCase()] = describe(name, operation, path);
  }
  return {
    openapi: "3.1.0",
    info: { title: "drover", version: VERSION },
    paths,
    security: [{ token: [] }, {}],
    components: {
      schemas: { Job: schemaOf(Job) },
      securitySchemes: { token: { type: "apiKey", in: "header", name: "X-Nomad-Token" } },
    },
  };
}

function describe(
  name: string,
  { kind, permission, params, body, isBodyOptional, upload, returns }: Operation,
  path: string,
): object {
  const fixed = [...new URLSearchParams(path.split("#")[1])].filter(([key]) => !(key in params));
  const content = upload
    ? { [upload.contentType]: {} }
    : body && { "application/json": { schema: schemaOf(body) } };
  return {
    operationId: name,
    tags: [name.split(".")[0]],
    "x-permission": permission,
    parameters: [
      ...fixed.map(([key, value]) => ({ name: key, in: "query", required: true, schema: { const: value } })),
      ...Object.entries(params).map(([key, param]) => parameterOf(key, param, path)),
      ...(kind === "agent" ? [] : [REGION]),
    ],
    ...(content && { requestBody: { required: !isBodyOptional, content } }),
    responses: {
      200: { description: "The answer.", content: { [returns.contentType]: {} } },
      default: {
        description: "Why it failed. X-Drover-Error has a code for programs.",
        content: { "text/plain": { schema: TEXT } },
      },
    },
  };
}

function parameterOf(key: string, param: Param<unknown>, path: string): object {
  const isInPath = path.includes(`{${key}}`);
  const one =
    typeof param.read("true") === "boolean"
      ? { type: "boolean" }
      : param.read("7") === 7
        ? { type: "integer", minimum: 0 }
        : TEXT;
  return {
    name: param.header ?? key,
    in: isInPath ? "path" : param.header ? "header" : "query",
    required: isInPath || "required" in param,
    description: `It must be ${param.expects}.`,
    schema: param.repeats ? { type: "array", items: one } : one,
  };
}

function schemaOf({ entries }: Block): Schema {
  const taken = entries.filter(({ fate }) => fate !== "refused" && fate !== "ignored");
  const required = taken.filter(({ isRequired }) => isRequired).map(({ key }) => key);
  return {
    type: "object",
    properties: Object.fromEntries(taken.map((entry) => [entry.key, propertyOf(entry)])),
    ...(required.length > 0 && { required }),
  };
}

function propertyOf({ key, shape, fate }: FieldEntry): Schema {
  if (key === "Job" && shape.kind === "opaque") return JOB;
  return { ...shapeOf(shape), ...(fate === "server-owned" && { readOnly: true }) };
}

function shapeOf(shape: Shape): Schema {
  switch (shape.kind) {
    case "string":
      return { ...TEXT, ...(shape.choices && { enum: shape.choices }) };
    case "int":
    case "number":
      return { type: shape.kind === "int" ? "integer" : "number", minimum: shape.min, maximum: shape.max };
    case "duration":
      return { type: ["integer", "string"], description: 'Nanoseconds, or as in "30s".' };
    case "byteSize":
      return { type: ["integer", "string"], description: 'Bytes, or as in "10GiB".' };
    case "bool":
      return { type: "boolean" };
    case "strings":
      return { type: "array", items: TEXT };
    case "stringMap":
      return { type: "object", additionalProperties: TEXT };
    case "listMap":
      return { type: "object", additionalProperties: { type: "array", items: TEXT } };
    case "freeForm":
      return { type: "object" };
    case "opaque":
      return {};
    case "one":
      return schemaOf(shape.block);
    case "many":
      return { type: "array", items: schemaOf(shape.block) };
    case "named":
      return { type: "object", additionalProperties: schemaOf(shape.block) };
  }
}
