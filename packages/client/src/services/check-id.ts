import { createHash } from "node:crypto";
import type { Check } from "@drover/model";
import type { ProviderName } from "./provider.js";

export interface CheckPlace {
  readonly group: string;
  /** It holds the allocation's ID, and the task's name if the service is a task's. */
  readonly serviceId: string;
  /** How many earlier checks of the service have the same name. */
  readonly namesakes: number;
}

/**
 * Takes the check as its service's owner fills it in. Headers and the body are left out: they may hold a token,
 * and a check stays the same when that is renewed.
 */
export function checkIdOf(provider: ProviderName, place: CheckPlace, check: Check): string {
  const { Name, Type, PortLabel, OnUpdate, AddressMode, Interval, Timeout } = check;
  const parts = JSON.stringify([
    [place.group, place.serviceId, place.namesakes],
    [Name, Type, PortLabel, OnUpdate, AddressMode, Interval, Timeout],
    [check.Protocol, check.Path, check.Method, check.GRPCService, check.TaskName, check.Command, check.Args],
  ]);
  const digest = createHash("sha1").update(parts).digest("hex");
  return provider === "consul" ? `_nomad-check-${digest}` : digest.slice(0, 32);
}
