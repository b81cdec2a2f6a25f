// The values that variables are given from outside the job file.
import type { Dictionary } from "@drover/base";
import {
  type Attribute,
  type Expression,
  fail,
  isJson,
  parseBody,
  parseJson,
  Source,
  type Span,
} from "@drover/hcl";

const ENV_PREFIX = "NOMAD_VAR_";

export interface VariableInputs {
  /** From `-var`. */
  readonly flags?: Dictionary<string>;
  /** From `-var-file`, in HCL or JSON. */
  readonly files?: readonly { readonly name: string; readonly bytes: Uint8Array }[];
  /** Only `NOMAD_VAR_name` is looked at. */
  readonly env?: Dictionary<string | undefined>;
  /** Whether a flag or file that sets an undeclared variable is an error, as it is by default, or a warning. */
  readonly strict?: boolean;
}

export type Assignment = { readonly name: string; readonly span: Span } & (
  | { readonly from: "file"; readonly value: Expression }
  /** The variable's type decides whether the text is a string or an expression. */
  | { readonly from: "flag" | "env"; readonly text: string }
);

/** From the weakest to the strongest: the environment, each file in turn, flags. */
export function assignmentsIn(
  { env = {}, flags = {} }: VariableInputs,
  files: readonly Source[],
): Assignment[] {
  const fromEnv = Object.entries(env).flatMap(([key, text]) =>
    key.startsWith(ENV_PREFIX) && text !== undefined
      ? typed("env", key, key.slice(ENV_PREFIX.length), text)
      : [],
  );
  return [
    ...fromEnv,
    ...files.flatMap(attributesIn).map((attribute) => ({ ...attribute, from: "file" as const })),
    ...Object.entries(flags).map(([name, text]) => typed("flag", `-var ${name}`, name, text)),
  ];
}

function typed(from: "flag" | "env", origin: string, name: string, text: string): Assignment {
  const source = new Source(origin, text);
  return { from, name, text, span: { source, start: 0, end: source.text.length } };
}

function attributesIn(source: Source): readonly Attribute[] {
  if (!isJson(source)) {
    const { attributes, blocks } = parseBody(source);
    if (blocks[0]) fail(blocks[0].span, "A variable file holds no blocks, only lines such as name = value.");
    return attributes;
  }
  const json = parseJson(source);
  return (json.kind === "object" ? json.entries : []).flatMap(({ key, value }) =>
    key.kind === "literal" ? { name: String(key.value), value, span: key.span } : [],
  );
}
