// What a block holds, once its dynamic blocks are expanded.
import {
  type Attribute,
  type Block,
  type Body,
  expandBlock,
  type Expression,
  type Problems,
  type Scope,
  type ScopedBlock,
  type Span,
} from "@drover/hcl";

export interface Contents {
  readonly span: Span;
  readonly scope: Scope;
  readonly label: Expression | undefined;
  readonly attributes: readonly Attribute[];
  readonly blocks: readonly ScopedBlock[];
}

export function contentsOf({ block, scope }: ScopedBlock, problems: Problems): Contents {
  const { span, labels, body } = block;
  return {
    span,
    scope,
    label: labels[0] === undefined ? undefined : literal(labels[0], span),
    attributes: body.attributes,
    blocks: body.blocks.flatMap((inner) => problems.attempt(() => expandBlock(inner, scope)) ?? []),
  };
}

export function literal(value: string, span: Span): Expression {
  return { kind: "literal", value, span };
}

/** A body that holds one block and nothing else. */
export function holding(block: Block): Body {
  return { attributes: [], blocks: [block] };
}

/** One block that holds all that several do. */
export function joined(first: ScopedBlock, rest: readonly ScopedBlock[]): ScopedBlock {
  const bodies = [first, ...rest].map(({ block }) => block.body);
  const body = {
    attributes: bodies.flatMap(({ attributes }) => attributes),
    blocks: bodies.flatMap(({ blocks }) => blocks),
  };
  return { scope: first.scope, block: { ...first.block, body } };
}
