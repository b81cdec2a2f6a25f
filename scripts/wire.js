// What agents of different releases rely on in each other: each gRPC method and field, and each operation, since those
// travel by name. `npm run pin-wire` adds the new ones to proto/pinned.txt. No line ever leaves that file.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { operations } from "@drover/api";
import protobuf from "protobufjs";
import { filesUnder, root } from "./build/files.js";

const PINNED = join(root, "proto/pinned.txt");

function* linesOf(node) {
  const name = node.fullName.slice(1);
  const typeOf = (type, resolved) => resolved?.fullName.slice(1) ?? type;
  for (const { id, name: field, type, resolvedType, repeated, keyType } of node.fieldsArray ?? []) {
    const shape = keyType ? `map of ${keyType} to ` : repeated ? "repeated " : "";
    yield `${name} ${id}: ${field}, ${shape}${typeOf(type, resolvedType)}`;
  }
  for (const [label, number] of Object.entries(node.values ?? {})) yield `${name} ${number}: ${label}`;
  for (const method of node.methodsArray ?? []) {
    const [request, response] = [method.resolvedRequestType, method.resolvedResponseType].map((one) =>
      one.fullName.slice(1),
    );
    yield `${name}/${method.name}: ${request} to ${response}`;
  }
  for (const inner of node.nestedArray ?? []) yield* linesOf(inner);
}

export function presentLines() {
  const files = filesUnder(join(root, "proto")).filter((path) => path.endsWith(".proto"));
  const messages = new protobuf.Root().loadSync(files, { keepCase: true }).resolveAll();
  const routes = Object.entries(operations).flatMap(([name, { kind, route, params }]) => [
    `operation ${name}: ${kind}, ${route}`,
    ...Object.keys(params).map((param) => `operation ${name} takes ${param}`),
  ]);
  return [...linesOf(messages), ...routes];
}

export function pinnedLines() {
  return readFileSync(PINNED, "utf8").split("\n").filter(Boolean);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const all = [...new Set([...pinnedLines(), ...presentLines()])];
  writeFileSync(PINNED, `${all.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).join("\n")}\n`);
}
