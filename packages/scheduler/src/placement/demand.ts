// What one of a group's allocations takes from a node, and which ports, cores and devices those would be.
import { invariant, mapValues } from "@drover/base";
import {
  type AllocatedResources,
  type AllocatedTaskResources,
  type PlacementMetrics,
  type PortRequest,
  portRequestsOf,
  type SchedulerConfig,
  type TaskGroup,
} from "@drover/model";
import { compileRequest, type DeviceRequest, grantDevices } from "./devices.js";
import { assignPorts, type Draw } from "./ports.js";
import { type Amounts, type Claim, claimOf, NO_DEVICES_FREE, type Room, shortfall } from "./room.js";

/** A demand, as one node would meet it. */
export interface Grant {
  readonly claim: Claim;
  /** Set if it has cores or devices. Without ports. */
  readonly resources: AllocatedResources | null;
  /** From -1 to 1, if any device request has affinities. */
  readonly deviceAffinity: number | undefined;
}

const FROM_THE_LOWEST: Draw = () => 0;

export class Demand {
  /** What is the same on every node. */
  readonly resources: AllocatedResources;
  readonly #group: TaskGroup;
  readonly #plain: Grant;
  readonly #cores: number;
  readonly #ports: readonly PortRequest[];
  readonly #requests: readonly (DeviceRequest & { readonly task: string })[];

  constructor(group: TaskGroup, { MemoryOversubscriptionEnabled: mayExceed }: SchedulerConfig) {
    const perTask = group.Tasks.map(
      ({
        Name,
        Lifecycle,
        Resources: { CPU, MemoryMB, MemoryMaxMB, SecretsMB },
      }): [string, AllocatedTaskResources] => [
        Name,
        {
          Cpu: { CpuShares: CPU, ReservedCores: [] },
          Memory: { MemoryMB: MemoryMB + SecretsMB, MemoryMaxMB: mayExceed ? MemoryMaxMB : 0 },
          Devices: [],
          ...(Lifecycle && { Lifecycle }),
        },
      ],
    );
    this.resources = {
      Tasks: Object.fromEntries(perTask),
      Shared: { DiskMB: group.EphemeralDisk.SizeMB, Ports: [] },
    };
    this.#group = group;
    this.#ports = portRequestsOf(group);
    this.#plain = { claim: claimOf(this.resources), resources: null, deviceAffinity: undefined };
    this.#cores = group.Tasks.reduce((sum, { Resources }) => sum + Resources.Cores, 0);
    this.#requests = group.Tasks.flatMap(({ Name: task, Resources }) =>
      Resources.Devices.filter(({ Count }) => Count > 0).map((device) => ({
        task,
        ...compileRequest(device),
      })),
    );
  }

  /** Gives what ran out, if it does not fit. */
  on(room: Room, draw: Draw = FROM_THE_LOWEST): Grant | string {
    const grant = this.#cores + this.#requests.length > 0 ? this.#withHardware(room) : this.#plain;
    if (typeof grant === "string") return grant;
    const lacking = shortfall(room, grant.claim);
    if (lacking !== undefined) return lacking;
    if (this.#ports.length === 0) return grant;
    const ports = assignPorts(room, this.#ports, draw);
    return typeof ports === "string" ? ports : { ...grant, claim: { ...grant.claim, ports } };
  }

  /** For a node that it is known to fit. */
  withPortsDrawn(room: Room, draw: Draw): Grant {
    const grant = this.on(room, draw);
    invariant(typeof grant !== "string", "whether ports are found does not depend on the draw", { grant });
    return grant;
  }

  amountsOn({ capacity }: Room): Amounts {
    const { claim } = this.#plain;
    return { ...claim, cpuMhz: claim.cpuMhz + this.#cores * capacity.coreMhz };
  }

  /** How many static ports, cores and devices in `held` are of the sorts that this demand asks for. */
  contention({ ports, cores, devices }: Claim): number {
    const wantedDevices = this.#requests.reduce((sum, { count }) => sum + count, 0);
    return (
      this.#ports.filter(({ Value }) => ports.some((port) => port.Value === Value)).length +
      Math.min(cores.length, this.#cores) +
      Math.min(devices.length, wantedDevices)
    );
  }

  /** What `count` allocations that found no node wanted, of the CPU and memory that ran out. */
  unmet(
    { DimensionExhausted: { cpu, memory } }: PlacementMetrics,
    count: number,
  ): PlacementMetrics["ResourcesExhausted"] {
    if (!cpu && !memory) return {};
    return mapValues(this.resources.Tasks, ({ Cpu, Memory }) => ({
      CPU: cpu ? Cpu.CpuShares * count : 0,
      MemoryMB: memory ? Memory.MemoryMB * count : 0,
    }));
  }

  #withHardware(room: Room): Grant | string {
    const { capacity, used } = room;
    const freeCores = capacity.cores.filter((core) => !used.cores.includes(core));
    if (freeCores.length < this.#cores) return "cores";
    const devices = grantDevices(room, this.#requests);
    if (!devices) return NO_DEVICES_FREE;

    const perTask = Object.entries(this.resources.Tasks).map(
      ([name, share]): [string, AllocatedTaskResources] => {
        const cores = this.#group.Tasks.find(({ Name }) => Name === name)?.Resources.Cores ?? 0;
        return [
          name,
          {
            ...share,
            Cpu: {
              CpuShares: share.Cpu.CpuShares + cores * capacity.coreMhz,
              ReservedCores: freeCores.splice(0, cores),
            },
            Devices: devices.filter((_, at) => this.#requests[at]?.task === name).map((one) => one.devices),
          },
        ];
      },
    );
    const resources = { ...this.resources, Tasks: Object.fromEntries(perTask) };
    const likings = devices.flatMap(({ affinity }) => affinity ?? []);
    const deviceAffinity =
      likings.length > 0 ? likings.reduce((sum, one) => sum + one) / likings.length : undefined;
    return { claim: claimOf(resources), resources, deviceAffinity };
  }
}
