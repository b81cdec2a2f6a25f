// Consul's records, as its API gives them, as far as templates see them.
import type { Dictionary } from "@drover/base";

/** `Value` is in base64. */
export interface KeyValue {
  readonly Key: string;
  readonly Value: string | null;
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
  readonly LockIndex: number;
  readonly Flags: number;
  readonly Session?: string;
}

export interface ConsulNode {
  readonly ID: string;
  readonly Node: string;
  readonly Address: string;
  readonly Datacenter: string;
  readonly TaggedAddresses?: Dictionary<string> | null;
  readonly Meta?: Dictionary<string> | null;
}

export interface ConsulService {
  readonly ID: string;
  readonly Service: string;
  /** Empty for its node's. */
  readonly Address: string;
  readonly Port?: number;
  readonly Tags?: readonly string[] | null;
  readonly Meta?: Dictionary<string> | null;
  readonly TaggedAddresses?: Dictionary<{ readonly Address: string; readonly Port: number }> | null;
  readonly Weights?: { readonly Passing: number; readonly Warning: number } | null;
  readonly EnableTagOverride?: boolean;
}

export interface ConsulCheck {
  readonly Node: string;
  readonly CheckID: string;
  readonly Name: string;
  readonly Status: string;
  readonly Notes?: string;
  readonly Output?: string;
  readonly ServiceID: string;
  readonly ServiceName: string;
  readonly ServiceTags?: readonly string[] | null;
  readonly Type?: string;
}

export interface HealthEntry {
  readonly Node: ConsulNode;
  readonly Service: ConsulService;
  readonly Checks: readonly ConsulCheck[] | null;
}

export interface NodeServices {
  readonly Node: ConsulNode;
  readonly Services: Dictionary<ConsulService> | null;
}

export interface CaRoot {
  readonly ID: string;
  readonly Name: string;
  readonly RootCert: string;
  readonly Active: boolean;
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
}

export interface LeafCertificate {
  readonly SerialNumber: string;
  readonly CertPEM: string;
  readonly PrivateKeyPEM: string;
  readonly Service: string;
  readonly ServiceURI: string;
  readonly ValidAfter: string;
  readonly ValidBefore: string;
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
}
