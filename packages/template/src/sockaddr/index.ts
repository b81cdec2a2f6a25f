// Address templates, in the language of go-sockaddr: Go's templates with functions that pick from a machine's addresses.
import { mapValues, type NetworkDevice } from "@drover/base";
import { Fault, LimitFault } from "../errors.js";
import {
  anything,
  fixed,
  type Functions,
  int,
  listOf,
  string,
  type TemplateFunction,
} from "../execution/define.js";
import { execute } from "../execution/run.js";
import { parseTemplate } from "../syntax/parser.js";
import { List } from "../values/value.js";
import { attributeOf, computed, InterfaceAddress, named, TYPE } from "./interface-address.js";
import { Prefix } from "./prefix.js";
import { exclude, include, sort } from "./selection.js";

const STEPS_PER_CALL = 100;
const LONGEST_ARGUMENT = 512;

type Addresses = readonly InterfaceAddress[];

/** Throws a `TemplateError`. */
export function fillAddressTemplate(text: string, devices: readonly NetworkDevice[]): string {
  const all = devices.flatMap((device) =>
    device.addresses.map((one) => new InterfaceAddress(device, Prefix.parse(one))),
  );
  const functions = mapValues({ ...sourcesOf(all), ...STAGES }, costly);
  return execute(parseTemplate(text, { functions: Object.keys(functions) }), functions, list(all));
}

/** These count no work of their own, so each call costs much, and its text must be short. */
function costly(definition: TemplateFunction): TemplateFunction {
  const call: TemplateFunction["call"] = (args, context) => {
    if (args.some((one) => typeof one === "string" && one.length > LONGEST_ARGUMENT))
      throw new LimitFault(`an argument can be at most ${LONGEST_ARGUMENT} bytes long`);
    context.meter.spend(STEPS_PER_CALL);
    return definition.call(args, context);
  };
  return { ...definition, call };
}

const addresses = listOf<InterfaceAddress>(TYPE);
const list = (items: Addresses): List => new List(items, TYPE);
const join = (attribute: string, between: string, from: Addresses): string =>
  from.map((one) => attributeOf(one, attribute)).join(between);

function sourcesOf(all: Addresses): Functions {
  const forwardable = include("flags", "forwardable", all);
  const [inside, outside] = [include("rfc", "6890", forwardable), exclude("rfc", "6890", forwardable)];
  const usable = (from: Addresses): Addresses => sort("default,type,size", include("flags", "up", from));
  const ips = (from: Addresses): string => join("address", " ", sort("type,size", from));
  return {
    GetAllInterfaces: fixed([], () => list(all)),
    GetDefaultInterfaces: fixed([], () => {
      if (!all.some(({ device }) => device.isDefault)) throw new Fault("this machine has no default route");
      return list(all.filter(({ device }) => device.isDefault));
    }),
    GetPrivateInterfaces: fixed([], () => list(usable(inside))),
    GetPublicInterfaces: fixed([], () => list(usable(outside))),
    GetPrivateIP: fixed([], () => ips(usable(inside).slice(0, 1))),
    GetPublicIP: fixed([], () => ips(usable(outside).slice(0, 1))),
    GetPrivateIPs: fixed([], () => ips(inside)),
    GetPublicIPs: fixed([], () => ips(outside)),
    GetInterfaceIP: fixed([string], (name) =>
      ips(sort("type,size", include("name", name, forwardable)).slice(0, 1)),
    ),
    GetInterfaceIPs: fixed([string], (name) => ips(include("name", name, all))),
  };
}

const STAGES: Functions = {
  include: fixed([string, string, addresses], (selector, operand, from) =>
    list(include(selector, operand, from)),
  ),
  exclude: fixed([string, string, addresses], (selector, operand, from) =>
    list(exclude(selector, operand, from)),
  ),
  sort: fixed([string, addresses], (keys, from) => list(sort(keys, from))),
  join: fixed([string, string, addresses], join),
  math: fixed([string, string, addresses], (operation, operand, from) =>
    list(from.map((one) => computed(one, operation, operand))),
  ),
  attr: fixed([string, anything], (name, from) => {
    const first = from instanceof List ? from.items[0] : from;
    if (first instanceof InterfaceAddress) return attributeOf(first, name);
    if (first === undefined) return "";
    throw new Fault("it takes addresses, as from GetAllInterfaces");
  }),
  limit: fixed([int, addresses], (count, from) => {
    if (count < 0) throw new Fault("a limit cannot be negative");
    return list(from.slice(0, count));
  }),
  offset: fixed([int, addresses], (count, from) => {
    if (Math.abs(count) > from.length) throw new Fault(`there are only ${from.length} addresses`);
    return list(from.slice(count));
  }),
  /** It drops only a repeat of the one before, so sort first. */
  unique: fixed([string, addresses], (key, from) => {
    const attribute = named({ name: "name", address: "string" }, "a key", key);
    const keys = from.map((one) => attributeOf(one, attribute));
    return list(from.filter((_, i) => keys[i] !== keys[i - 1]));
  }),
};
