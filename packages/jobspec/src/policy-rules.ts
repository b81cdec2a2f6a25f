// The rules of an ACL policy, in HCL1 or its JSON form.
import { present } from "@drover/base";
import { type Attribute, type Block, type Body, fail, parseLegacyBody, Scope, Source } from "@drover/hcl";
import { expandRules, parser, RULE_LABEL, type Rules, RulesSpec } from "@drover/model";
import { literal } from "./decoding/contents.js";
import { decode } from "./decoding/decode.js";
import { judge } from "./decoding/judge.js";

const LABELLED = new Set(["namespace", "node_pool", "host_volume", "path"]);
/** Any other name, given twice, would leave one of its values unheeded. */
const REPEATABLE = new Set([...LABELLED, "variables", "capabilities"]);

const parse = parser(RulesSpec);

/** Throws an "invalid" error with the line and cause of each mistake. `name` is for messages. */
export function readPolicyRules(name: string, text: string): Rules {
  const source = new Source(name, text);
  const span = { source, start: 0, end: 0 };
  const body = normalized(parseLegacyBody(source));
  if (text !== "" && body.blocks.length + body.attributes.length === 0) fail(span, "There is no rule in it.");
  const block = { type: RulesSpec.name, labels: [], body, span };
  const { written, place } = decode(RulesSpec, { block, scope: Scope.root() }, { isLegacy: true });
  const parsed = parse(written);
  judge(RulesSpec, place, parsed);
  return expandRules(present(parsed.record, "judging throws if there are problems"));
}

function normalized({ attributes, blocks }: Body): Body {
  const seen = new Set<string>();
  for (const item of [...attributes, ...blocks]) {
    const name = nameOf(item);
    if (seen.has(name) && !REPEATABLE.has(name)) fail(item.span, `There can be only one ${name} here.`);
    seen.add(name);
  }
  return {
    attributes,
    blocks: blocks.flatMap(labelled).map((block) => ({ ...block, body: normalized(block.body) })),
  };
}

/** HCL1 reads `namespace "a" { ... }` as `namespace { a { ... } }`. */
function labelled(block: Block): Block[] {
  const { attributes, blocks } = block.body;
  const hasLabels = attributes.length === 0 && blocks.length > 0 && !blocks.some(isVariables);
  if (!LABELLED.has(nameOf(block)) || !hasLabels) return [block];
  return blocks.map(({ type: label, span, body }) => ({
    ...block,
    span,
    body: {
      ...body,
      attributes: [{ name: RULE_LABEL, value: literal(label, span), span }, ...body.attributes],
    },
  }));
}

/** As opposed to the rule for a namespace that is called so. */
function isVariables(block: Block): boolean {
  return nameOf(block) === "variables" && block.body.blocks.some((inner) => nameOf(inner) === "path");
}

function nameOf(item: Attribute | Block): string {
  return ("type" in item ? item.type : item.name).toLowerCase();
}
