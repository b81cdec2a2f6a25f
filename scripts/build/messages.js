import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { filesUnder, root } from "./files.js";

export const GENERATED = join(root, "packages/rpc/src/generated");

const FORMAT = ["--target=static-module", "--wrap=esm", "--dts", "--force-number", "--null-semantics"];
const OMITTED = ["create", "verify", "delimited", "typeurl", "service", "beautify"];

/** Turns proto/ into codecs and their types. CSI's are apart, since few agents load them. */
export function generateMessages() {
  const all = filesUnder(join(root, "proto"))
    .filter((path) => path.endsWith(".proto"))
    .sort();
  const csi = join(root, "proto/csi.proto");
  generate(
    "messages",
    all.filter((path) => path !== csi),
  );
  generate("csi", [csi]);
}

/** Does nothing if the output is newer than every source. */
function generate(name, sources) {
  const output = join(GENERATED, `${name}.js`);
  const upToDate = (source) => statSync(source).mtimeMs < statSync(output).mtimeMs;
  if (existsSync(output) && sources.every(upToDate)) return;

  mkdirSync(GENERATED, { recursive: true });
  const pbjs = createRequire(import.meta.url).resolve("protobufjs-cli/bin/pbjs");
  const paths = ["--dependency", "../protobuf-runtime.js", "--path", join(root, "proto"), "--out", output];
  const flags = [...FORMAT, ...OMITTED.map((part) => `--no-${part}`), ...paths];
  execFileSync(process.execPath, [pbjs, ...flags, ...sources], { stdio: "inherit" });
  // No flag leaves these out but keeps `toObject`, and they are a third of what both of a server's threads must parse.
  writeFileSync(output, readFileSync(output, "utf8").replace(/^( +)\w+\.fromObject = [^]*?^\1\};\n/gm, ""));
}
