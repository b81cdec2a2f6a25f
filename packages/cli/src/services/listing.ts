import { formatAddress } from "@drover/base";
import type { ServiceRegistration } from "@drover/sdk";

export const NONE_FOUND = "No service registrations found";

export function tagList(tags: readonly string[]): string {
  return `[${tags.join(",")}]`;
}

export function addressOf({ Address: host, Port: port }: ServiceRegistration): string {
  return port === 0 ? host : formatAddress({ host, port });
}
