// The functions that reach the task's surroundings.
import { Fault } from "../errors.js";
import { fixed, type Functions, string, variadic } from "../execution/define.js";
import { MAX_STRING_BYTES } from "../limits.js";
import type { Pass, PassContext } from "../pass.js";
import { joined } from "../values/builder.js";
import { type Bytes, toBuffer, toBytes, toText } from "../values/bytes.js";
import { checkLength, type Work } from "../values/meter.js";
import { trimSpace } from "../values/strings.js";

export const outsideFunctions: Functions<PassContext> = {
  env: fixed([string], (name, { pass }) => env(name, pass) ?? ""),
  envOrDefault: fixed([string, string], (name, fallback, { pass }) => env(name, pass) ?? fallback),
  mustEnv: fixed([string], (name, { pass }) => {
    const value = env(name, pass);
    if (!value) throw pass.fault(`required environment variable ${toText(name)} is empty`);
    return value;
  }),

  file: fixed([string], (name, { pass, meter }) => {
    const path = toText(name).trim();
    if (path === "") return "";
    return pass.once(`file(${meter.made(path)})`, function* () {
      return contentOf(yield* pass.callOut((outside) => outside.file(path, MAX_STRING_BYTES)));
    });
  }),

  writeToFile: variadic([string, string, string, string], string, writeToFile),

  plugin: variadic([string], string, function* (command, args, { pass, meter }) {
    if (command === "") return "";
    checkLength(args.reduce((sum, arg) => sum + arg.length, 0));
    const given = args.map((arg) => toText(arg).trim()).filter(Boolean);
    const output = yield* pass.callOut((outside) => outside.plugin(toText(command), given));
    return yield* trimSpace(contentOf(output), meter);
  }),

  sockaddr: variadic([], string, function* (args, { pass }) {
    const template = `{{ ${toText(joined(args, " "))} }}`;
    return toBytes(yield* pass.callOut((outside) => outside.sockaddr(template)));
  }),
};

export function env(name: Bytes, { surroundings }: Pass): Bytes | undefined {
  const value = surroundings.env(toText(name));
  return value === undefined ? undefined : toBytes(value);
}

function contentOf(bytes: Uint8Array): Bytes {
  checkLength(bytes.length);
  return toBytes(bytes);
}

function* writeToFile(
  path: Bytes,
  user: Bytes,
  group: Bytes,
  permissions: Bytes,
  rest: readonly Bytes[],
  { pass }: PassContext,
): Work<Bytes> {
  const text = rest.at(-1);
  if (text === undefined)
    throw new Fault("it takes a path, a user, a group, permissions, any flags, and the text");
  if (!/^0*[0-7]{1,4}$/.test(permissions)) throw new Fault('the permissions must be octal, such as "0644"');
  const flags = rest.length > 1 ? (rest[0] ?? "") : "";
  const write = {
    path: toText(path),
    user: toText(user),
    group: toText(group),
    mode: parseInt(permissions, 8),
    append: flags.includes("append"),
    content: toBuffer(flags.includes("newline") ? `${text}\n` : text),
  };
  yield* pass.callOut((outside) => outside.writeToFile(write));
  return "";
}
