// All the ways in which a job's HCL is not simply its schema.
import type { Attribute } from "@drover/hcl";
import {
  Affinity,
  type Block,
  Constraint,
  Identity,
  Job,
  namesDefaultIdentity,
  Port,
  TaskScaling,
} from "@drover/model";
import { holding, literal } from "./decoding/contents.js";
import { liftLabels, type Quirk } from "./decoding/decode.js";

const MATCHERS = ["regexp", "version", "semver", "set_contains", "set_contains_all", "set_contains_any"];

/** The label is both ID and name, unless `id` or `name` says otherwise. A bare task gets a group of its own. */
const job: Quirk = {
  shorthands: ["id", "task"],
  rewrite({ label, attributes, blocks, ...rest }) {
    const id = attributes.find(({ name }) => name === "id");
    const defaultName = label ? [{ name: "name", value: label, span: label.span }] : [];
    const groups = blocks
      .filter(({ block }) => block.type === "task")
      .flatMap(liftLabels)
      .map(({ block, scope }) => ({ block: { ...block, type: "group", body: holding(block) }, scope }));
    return {
      ...rest,
      label: id?.value ?? label,
      attributes: [...defaultName, ...attributes.filter((attribute) => attribute !== id)],
      blocks: [...groups, ...blocks.filter(({ block }) => block.type !== "task")],
    };
  },
};

/** `regexp = X` stands for `operator = "regexp"` and `value = X`, and overrides both. Unsaid, the operator is "=". */
function operatorShorthands(shorthands: readonly string[]): Quirk {
  const spellOut = ({ name, value, span }: Attribute): Attribute[] => [
    { name: "operator", value: literal(name, span), span },
    { name: name === "distinct_property" ? "attribute" : "value", value, span },
  ];
  return {
    shorthands,
    rewrite(contents, warn) {
      const isShorthand = ({ name }: Attribute): boolean => shorthands.includes(name);
      const settled = new Map(contents.attributes.filter((a) => !isShorthand(a)).map((a) => [a.name, a]));
      for (const shorthand of contents.attributes.filter(isShorthand)) {
        for (const attribute of spellOut(shorthand)) {
          const overridden = settled.get(attribute.name);
          if (overridden) warn(overridden.span, `This has no effect beside ${shorthand.name}.`);
          settled.set(attribute.name, attribute);
        }
      }
      const { span } = contents;
      if (!settled.has("operator"))
        settled.set("operator", { name: "operator", value: literal("=", span), span });
      return { ...contents, attributes: [...settled.values()] };
    },
  };
}

/** Its label is the resource, which the API has in its type. */
const taskScaling: Quirk = {
  rewrite({ label, ...rest }) {
    if (label?.kind !== "literal") return { label, ...rest };
    return { label: literal(`vertical_${String(label.value)}`, label.span), ...rest };
  },
};

export const jobQuirks: ReadonlyMap<Block, Quirk> = new Map<Block, Quirk>([
  [Job, job],
  [TaskScaling, taskScaling],
  [Constraint, operatorShorthands([...MATCHERS, "distinct_hosts", "distinct_property"])],
  [Affinity, operatorShorthands(MATCHERS)],
  [Identity, { fieldFor: ({ Name }) => (namesDefaultIdentity(Name) ? "Identity" : undefined) }],
  [Port, { listFor: (port) => (port["Value"] ? "ReservedPorts" : "DynamicPorts") }],
]);
