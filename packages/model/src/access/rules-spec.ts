// A policy's rules as they are written.
import { closest, quote } from "@drover/base";
import {
  about,
  block,
  type Field,
  many,
  one,
  oneOf,
  type Problem,
  string,
  strings,
} from "../schema/index.js";
import { CAPABILITIES } from "./rules.js";

/** A rule's label is read as an attribute of this name, since several rules may have the same one. */
export const RULE_LABEL = "its name";

const label = string().hcl(RULE_LABEL).required();
const level = <const T extends string = never>(
  ...more: T[]
): Field<string, T | "deny" | "read" | "write" | null> =>
  oneOf<T | "deny" | "read" | "write">("deny", "read", "write", ...more).optional();

const granting = (kind: keyof typeof CAPABILITIES) =>
  function* ({ Capabilities }: { readonly Capabilities: readonly string[] }): Iterable<Problem> {
    const known: readonly string[] = [...CAPABILITIES[kind], "deny"];
    const odd = Capabilities.find((name) => !known.includes(name))?.slice(0, 60);
    if (odd === undefined) return;
    const meant = closest(odd, known);
    const hint = meant ? ` Did you mean ${quote(meant)}?` : "";
    yield about("Capabilities", `There is no capability ${quote(odd)} here.${hint}`);
  };

const namedLike = (pattern: RegExp, characters: string) =>
  function* ({ Name }: { readonly Name: string }): Iterable<Problem> {
    if (Name !== "" && !pattern.test(Name))
      yield about("Name", `This name can have up to 128 ${characters}.`);
  };

const Path = block("path", { PathSpec: label, Capabilities: strings() }).check(
  granting("variable"),
  function* ({ PathSpec }) {
    if (PathSpec.startsWith("/")) yield about("PathSpec", "A path cannot start with a slash.");
    if (/\p{Cc}/u.test(PathSpec)) yield about("PathSpec", "A path cannot hold control characters.");
  },
);

const Variables = block("variables", { Paths: many(Path) }).check(function* ({ Paths }) {
  if (Paths.length === 0) yield 'It needs a path: write path "PATH" { capabilities = [...] }.';
});

const Namespace = block("namespace", {
  Name: string().hcl(RULE_LABEL).keepsEmpty().default("default").required(),
  Policy: level("scale"),
  Capabilities: strings(),
  Variables: one(Variables),
}).check(granting("namespace"), namedLike(/^[a-zA-Z\d*-]{1,128}$/, "letters, digits, dashes and stars"));

const byName = { Name: label, Policy: level(), Capabilities: strings() };
const plainName = namedLike(/^[\w.*-]{1,128}$/, "letters, digits, dashes, underscores, dots and stars");
const plain = { Policy: level().required() };
const detailed = { Policy: level(), Capabilities: strings() };

export const RulesSpec = block("a policy", {
  Namespaces: many(Namespace),
  NodePools: many(block("node_pool", byName).check(granting("nodePool"), plainName)),
  HostVolumes: many(block("host_volume", byName).check(granting("hostVolume"), plainName)),
  Agent: one(block("agent", plain)),
  Node: one(block("node", plain)),
  Quota: one(block("quota", plain)),
  Plugin: one(block("plugin", { Policy: level("list").required() })),
  Operator: one(block("operator", detailed).check(granting("operator"))),
  Sentinel: one(block("sentinel", detailed).check(granting("sentinel"))),
});
