// Consul's nodes and certificates, as a template's values.
import { parseTime } from "../time/parse.js";
import { YEAR_ONE } from "../time/instant.js";
import { RFC_3339 } from "../time/layouts.js";
import { Time } from "../time/values.js";
import { toBytes } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { sorted } from "../values/order.js";
import { List, Pointer, Struct, uint64, type Value } from "../values/value.js";
import type { CaRoot, ConsulNode, LeafCertificate, NodeServices } from "./consul-answers.js";
import { record, recordsOf, stringMap, tagsOf, textOf } from "./records.js";

const SERVICE = "CatalogNodeService";

export function nodeRecord(node: ConsulNode, meter: Meter): Value {
  return record("Node", {
    ID: toBytes(node.ID),
    Node: toBytes(node.Node),
    Address: toBytes(node.Address),
    Datacenter: toBytes(node.Datacenter),
    TaggedAddresses: stringMap(node.TaggedAddresses, meter),
    Meta: stringMap(node.Meta, meter),
  });
}

/** One that does not exist has nothing in it. */
export function* nodeWithServices(found: NodeServices | null, meter: Meter): Work<Value> {
  if (!found)
    return record("CatalogNode", {
      Node: new Pointer("dependency.Node"),
      Services: new List(null, `*dependency.${SERVICE}`),
    });
  const services = yield* sorted(
    Object.values(found.Services ?? {}),
    (one) => `${one.Service}\0${one.ID}`,
    meter,
  );
  const Services = yield* recordsOf(SERVICE, services, meter, (service) =>
    record(SERVICE, {
      ID: toBytes(service.ID),
      Service: toBytes(service.Service),
      Tags: tagsOf(service.Tags ?? [], meter),
      Meta: stringMap(service.Meta, meter),
      Port: BigInt(service.Port ?? 0),
      Address: toBytes(service.Address),
      EnableTagOverride: service.EnableTagOverride ?? false,
    }),
  );
  return record("CatalogNode", { Node: nodeRecord(found.Node, meter), Services });
}

export function caRoots(roots: readonly CaRoot[], meter: Meter): Value {
  const type = "api.CARoot";
  const items = roots.map((root) => {
    const withCertificateAs = (name: string): Record<string, Value> => ({
      ID: toBytes(root.ID),
      Name: toBytes(root.Name),
      [name]: textOf(root.RootCert, meter),
      Active: root.Active,
      ...indexesOf(root),
    });
    const json = (): Value => new Struct(type, withCertificateAs("RootCert"));
    return new Pointer(new Struct(type, withCertificateAs("RootCertPEM"), { json }));
  });
  return new List(items, `*${type}`);
}

export function caLeaf(leaf: LeafCertificate, meter: Meter): Value {
  const timeOf = (text: string): Time => new Time(parseTime(RFC_3339, toBytes(text)) ?? YEAR_ONE);
  return new Pointer(
    new Struct("api.LeafCert", {
      SerialNumber: toBytes(leaf.SerialNumber),
      CertPEM: textOf(leaf.CertPEM, meter),
      PrivateKeyPEM: textOf(leaf.PrivateKeyPEM, meter),
      Service: toBytes(leaf.Service),
      ServiceURI: toBytes(leaf.ServiceURI),
      ValidAfter: timeOf(leaf.ValidAfter),
      ValidBefore: timeOf(leaf.ValidBefore),
      ...indexesOf(leaf),
    }),
  );
}

function indexesOf({ CreateIndex, ModifyIndex }: CaRoot | LeafCertificate): Record<string, Value> {
  return { CreateIndex: uint64(BigInt(CreateIndex)), ModifyIndex: uint64(BigInt(ModifyIndex)) };
}
