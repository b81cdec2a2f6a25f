// `dynamic` blocks, which stand for one block for each element of a collection.
import { quote } from "@drover/base";
import { reportAt } from "../fault.js";
import { ELEMENT_WEIGHT } from "../limits.js";
import { didYouMean, fail } from "../problems.js";
import type { Block, Expression } from "../syntax/tree.js";
import { asPairs, asStrings } from "../values/coerce.js";
import { object } from "../values/value.js";
import { evaluateAs } from "./evaluate.js";
import type { Scope } from "./scope.js";
import { bareName } from "./type-constraint.js";

/** A block, and the scope in which its body is to be evaluated. */
export interface ScopedBlock {
  readonly block: Block;
  readonly scope: Scope;
}

const SETTINGS = ["for_each", "iterator", "labels"];
/** A block costs its reader far more than an element does. */
const BLOCK_WORK = 32 * ELEMENT_WEIGHT;

/** The blocks that one stands for: itself, unless it is dynamic. Those inside them are left for later. */
export function expandBlock(block: Block, scope: Scope): ScopedBlock[] {
  const charge = (): void => reportAt(block.span, () => scope.charge(BLOCK_WORK));
  charge();
  if (block.type !== "dynamic") return [{ block, scope }];
  const { type, content, forEach, iterator, labels } = partsOf(block);
  return Array.from(evaluateAs(forEach, scope, asPairs), ([key, value]) => {
    charge();
    const inner = scope.with([
      [iterator, reportAt(block.span, () => object(Object.entries({ key, value })))],
    ]);
    const names = labels ? evaluateAs(labels, inner, asStrings) : [];
    return { block: { type, labels: names, body: content.body, span: block.span }, scope: inner };
  });
}

interface Parts {
  readonly type: string;
  readonly content: Block;
  readonly forEach: Expression;
  readonly iterator: string;
  readonly labels: Expression | undefined;
}

function partsOf({ labels: [type, ...extra], body, span }: Block): Parts {
  if (type === undefined || extra.length > 0)
    fail(span, "A dynamic block takes one label: the type of block to make.");
  const stray = body.attributes.find(({ name }) => !SETTINGS.includes(name));
  if (stray) {
    const hint = didYouMean(stray.name, SETTINGS) ?? "What each block holds goes in content { ... }.";
    fail(stray.span, `A dynamic block has no attribute ${quote(stray.name)}.`, hint);
  }
  const [content, second] = body.blocks;
  if (content?.type !== "content" || content.labels.length > 0 || second) {
    fail((second ?? content)?.span ?? span, "A dynamic block holds exactly one block: content { ... }.");
  }
  const [forEach, named, labels] = SETTINGS.map(
    (setting) => body.attributes.find(({ name }) => name === setting)?.value,
  );
  if (!forEach) fail(span, "A dynamic block needs for_each.");
  const iterator = named
    ? (bareName(named) ?? fail(named.span, "An iterator is a single name, without quotes."))
    : type;
  return { type, content, forEach, iterator, labels };
}
