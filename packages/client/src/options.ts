import type { Dictionary, Duration } from "@drover/base";
import type { HostVolume } from "@drover/model";
import type { GarbageLimits } from "./allocations/garbage.js";
import type { TemplateSettings } from "./templates/settings.js";
import type { Introspection } from "@drover/api";

/** What is left out takes Nomad's default. */
export interface ClientOptions {
  /** Each `host` or `host:port`. The rest of the servers are learnt from whichever answers. With none, it waits to hear of one. */
  readonly servers: readonly string[];
  readonly name?: string;
  /** For the simulator, in which one build plays an older one. */
  readonly featureLevel?: number | undefined;
  readonly region?: string;
  readonly datacenter?: string;
  readonly nodeClass?: string;
  readonly nodePool?: string;
  readonly meta?: Dictionary<string>;
  /** The `host:port` that the agent advertises for its HTTP API. */
  readonly httpAddress?: string;
  readonly hasHttps?: boolean;
  /** What the machine keeps for itself. */
  readonly reserved?: {
    readonly cpuMhz?: number;
    readonly cores?: readonly number[];
    readonly memoryMiB?: number;
    readonly diskMiB?: number;
    /** As in "22,80,8500-8600". */
    readonly ports?: string;
  };
  /** The cores that tasks may have to themselves; by default, all. */
  readonly reservableCores?: readonly number[] | undefined;
  readonly hostVolumes?: readonly HostVolume[];
  readonly minDynamicPort?: number;
  readonly maxDynamicPort?: number;
  /** Caps each task's `kill_timeout`. */
  readonly maxKillTimeout?: Duration;
  readonly disableRemoteExec?: boolean;
  /** Whether finding no Consul is worth a warning. */
  readonly expectsConsul?: boolean;
  /** Whether it takes allocations with native services, as it does by default. */
  readonly takesServices?: boolean;
  /** Whether metrics say what the machine uses, and each task. Unlike in Nomad, they do by default. */
  readonly publishes?: { readonly host: boolean; readonly tasks: boolean };
  readonly introspection?: Introspection;
  readonly templates?: TemplateSettings;
  readonly garbage?: Partial<GarbageLimits>;
  /** Otherwise tasks go on running when the client stops. */
  readonly stopTasksOnExit?: boolean;
}
