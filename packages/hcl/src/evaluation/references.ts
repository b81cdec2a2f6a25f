// What an expression refers to, for callers that must evaluate definitions in the order they need each other.
import type { Span } from "../source.js";
import type { Expression, Loop, Step, TemplatePart } from "../syntax/tree.js";

export interface Reference {
  /** The first key after the root name, unless it is computed or the root is used whole. */
  readonly key: string | undefined;
  readonly span: Span;
}

/** Every use of the name `root`, except where a loop variable hides it. */
export function referencesTo(root: string, expression: Expression): Reference[] {
  const found: Reference[] = [];
  const hides = ({ keyName, valueName }: Loop): boolean => keyName === root || valueName === root;

  const note = (steps: readonly Step[], span: Span): void => {
    const [first] = steps;
    const constant = first?.kind === "key" && first.key.kind === "literal" ? first.key : undefined;
    found.push({ key: constant && String(constant.value), span: constant?.span ?? span });
  };

  const inStep = (step: Step): void => (step.kind === "key" ? visit(step.key) : step.each.forEach(inStep));

  const inPart = (part: TemplatePart): void => {
    if (part.kind === "interpolation") visit(part.value);
    else if (part.kind === "if") {
      visit(part.condition);
      [...part.ifTrue, ...part.ifFalse].forEach(inPart);
    } else if (part.kind === "for") {
      visit(part.loop.collection);
      if (!hides(part.loop)) part.body.forEach(inPart);
    }
  };

  function visit(node: Expression | undefined): void {
    switch (node?.kind) {
      case undefined:
      case "literal":
        return;
      case "reference":
        return node.name === root ? note(node.steps, node.span) : undefined;
      case "traversal":
        if (node.target.kind === "reference" && node.target.name === root) note(node.steps, node.span);
        else visit(node.target);
        return node.steps.forEach(inStep);
      case "template":
        return node.parts.forEach(inPart);
      case "tuple":
        return node.items.forEach(visit);
      case "object":
        return node.entries.flatMap(({ key, value }) => [key, value]).forEach(visit);
      case "call":
        return node.args.forEach(visit);
      case "unary":
        return visit(node.operand);
      case "wrapped":
        return visit(node.inner);
      case "binary":
        return [node.first, ...node.rest.map(({ operand }) => operand)].forEach(visit);
      case "conditional":
        return [node.condition, node.ifTrue, node.ifFalse].forEach(visit);
      case "for":
        visit(node.loop.collection);
        if (!hides(node.loop)) [node.key, node.value, node.condition].forEach(visit);
    }
  }

  visit(expression);
  return found;
}
