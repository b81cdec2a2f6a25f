// A volume's specification, in HCL1 or its JSON form.
import { present, quote } from "@drover/base";
import {
  type Block as HclBlock,
  type Body,
  fail,
  parseLegacyBody,
  Scope,
  Source,
  type Span,
} from "@drover/hcl";
import { type Block, CsiVolumeSpec, HostVolumeSpec, type Infer, parser } from "@drover/model";
import { decode } from "./decoding/decode.js";
import { judge } from "./decoding/judge.js";
import { jobQuirks } from "./job-quirks.js";
import type { SpecFileInput } from "./spec-file.js";

export type VolumeFile =
  | { readonly type: "csi"; readonly spec: CsiVolumeSpec }
  | { readonly type: "host"; readonly spec: HostVolumeSpec };

/** Throws an "invalid" error with the line and cause of each mistake. */
export function readVolumeFile({ name, bytes }: Omit<SpecFileInput, "format">): VolumeFile {
  const source = new Source(name, bytes);
  const span = { source, start: 0, end: 0 };
  const { attributes, blocks } = parseLegacyBody(source);
  const typed = attributes.findLast((one) => one.name.toLowerCase() === "type");
  if (!typed)
    return fail(
      span,
      "The file does not say what type of volume it is for.",
      'Add type = "csi" or type = "host".',
    );
  const type = typed.value.kind === "literal" ? String(typed.value.value).toLowerCase() : "";
  const body = {
    attributes: attributes.filter((one) => one !== typed),
    blocks: blocks.map(withFlatTopologies),
  };
  if (type === "csi") return { type, spec: read(CsiVolumeSpec, body, span) };
  if (type === "host") return { type, spec: read(HostVolumeSpec, body, span) };
  return fail(typed.span, `type must be "csi" or "host", not ${quote(type)}.`);
}

function read<B extends Block>(schema: B, body: Body, span: Span): Infer<B> {
  const block = { type: schema.name, labels: [], body, span };
  const { written, place } = decode(
    schema,
    { block, scope: Scope.root() },
    { isLegacy: true, quirks: jobQuirks },
  );
  const parsed = parser(schema)(written);
  judge(schema, place, parsed);
  return present(parsed.record, "judging throws if there are problems");
}

/** From `required { topology { A } topology { B } }` to `required { A } required { B }`, as the record has them. */
function withFlatTopologies(request: HclBlock): HclBlock {
  if (request.type.toLowerCase() !== "topology_request") return request;
  const blocks = request.body.blocks.flatMap((list) => {
    const stray = [
      ...list.body.attributes,
      ...list.body.blocks.filter(({ type }) => type.toLowerCase() !== "topology"),
    ][0];
    if (stray) fail(stray.span, `${list.type} holds only topology blocks.`);
    return list.body.blocks.map((topology) => ({ ...topology, type: list.type }));
  });
  return { ...request, body: { ...request.body, blocks } };
}
