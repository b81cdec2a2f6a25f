// `nomadService` and `nomadServices`.
import { Fault } from "../errors.js";
import { anything, type Functions, selfMetered, string, variadic } from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { joined } from "../values/builder.js";
import { type Bytes, toBytes, toText } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { sorted } from "../values/order.js";
import type { List, Value } from "../values/value.js";
import { partsOf, TAGGED_NAME } from "./arguments.js";
import type { Questions, ServiceSummary } from "./queries.js";
import { record, recordsOf, tagsOf } from "./records.js";

const REGION = String.raw`(?:@(?<region>[\w.-]+))?`;
const SERVICE = new RegExp(String.raw`^${TAGGED_NAME}${REGION}(?<passing>\|passing)?$`);
const SERVICES = new RegExp(`^${REGION}$`);

export const serviceFunctions: Functions<PassContext> = {
  nomadService: selfMetered(variadic([], anything, nomadService)),
  nomadServices: selfMetered(variadic([], string, nomadServices)),
};

function nomadService(args: readonly Value[], { pass, meter }: PassContext): Work<Value> {
  const { argument, choose } = readArguments(args);
  const { tag, name = "", region, passing } = partsOf(argument, SERVICE, '"[tag.]name[@region][|passing]"');
  const { namespace } = pass.surroundings;
  const question = {
    namespace,
    region: region ?? pass.surroundings.region,
    name,
    passing: !!passing,
    choose,
  };
  const description = `nomad.service(${argument}${choose ? `:${choose.count}|${choose.key}` : ""})`;
  const instances = pass.ask("nomad.service", question, description) ?? [];
  return pass.once(description, () => {
    meter.spend(stepsToSift(instances));
    const tagged = instances.filter(({ Tags }) => tag === undefined || Tags.includes(tag));
    return recordsOf("NomadService", tagged, meter, (instance) =>
      record("NomadService", {
        ID: toBytes(instance.ID),
        Name: toBytes(instance.ServiceName),
        Node: toBytes(instance.NodeID),
        Address: toBytes(instance.Address),
        Port: BigInt(instance.Port),
        Datacenter: toBytes(instance.Datacenter),
        Tags: tagsOf(instance.Tags, meter),
        JobID: toBytes(instance.JobID),
        AllocID: toBytes(instance.AllocID),
      }),
    );
  });
}

/** What it costs to pick out those with a tag. */
export function stepsToSift(instances: readonly { readonly Tags?: readonly string[] | null }[]): number {
  return instances.reduce((steps, { Tags }) => steps + 1 + (Tags?.length ?? 0) / 4, 0);
}

function readArguments(
  args: readonly Value[],
): { argument: Bytes } & Pick<Questions["nomad.service"], "choose"> {
  const [count, key, argument] = args.length === 1 ? [undefined, undefined, args[0]] : args;
  if (typeof argument === "string" && args.length === 1) return { argument, choose: undefined };
  if (typeof argument !== "string" || typeof count !== "bigint" || typeof key !== "string" || args.length > 3)
    throw new Fault("expected a name, or else a count, a key and a name");
  if (count < 0 || key === "") throw new Fault("the count cannot be negative, nor the key empty");
  return { argument, choose: { count: Number(count), key: toText(key) } };
}

function nomadServices(args: readonly Bytes[], { pass, meter }: PassContext): Work<Value> {
  const { region } = partsOf(joined(args, ""), SERVICES, '"@region"');
  const question = { namespace: pass.surroundings.namespace, region: region ?? pass.surroundings.region };
  const description = region ? `nomad.services(@${region})` : "nomad.services";
  const services = pass.ask("nomad.services", question, description) ?? [];
  return pass.once(description, () => summariesOf("NomadServicesSnippet", services, meter));
}

export function* summariesOf(type: string, services: readonly ServiceSummary[], meter: Meter): Work<List> {
  const inOrder = yield* sorted(services, ({ ServiceName }) => ServiceName, meter);
  return yield* recordsOf(type, inOrder, meter, ({ ServiceName, Tags }) =>
    record(type, { Name: toBytes(ServiceName), Tags: tagsOf(Tags, meter) }),
  );
}
