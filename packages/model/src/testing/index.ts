// Small valid records for tests to start from.
import { FEATURE_LEVEL, present } from "@drover/base";
import type { Fingerprint } from "../cluster/node.js";
import { SchedulerConfig } from "../cluster/scheduler-config.js";
import { SERVICE_DISCOVERY_ATTRIBUTE, type ServiceInstance } from "../cluster/service.js";
import type { TaskGroup } from "../job/group.js";
import { Job, type WrittenJob } from "../job/job.js";
import type { Task } from "../job/task.js";
import { complete, invalid, reader, type Written } from "../schema/index.js";

const readJob = reader(Job);

export interface JobParts {
  readonly job?: WrittenJob;
  readonly group?: Written<typeof TaskGroup>;
  readonly task?: Written<typeof Task>;
}

/** A job with one group, "app", of one task, "main". */
export function writtenJob(ID: string, { job, group, task }: JobParts = {}): WrittenJob {
  const main = { Name: "main", Driver: "raw_exec", Config: { command: "sleep", args: ["600"] }, ...task };
  return { ID, TaskGroups: [{ Name: "app", Tasks: [main], ...group }], ...job };
}

/** The same, completed. Rules are not checked, so it may use settings that a server would refuse. */
export function sampleJob(ID: string, parts: JobParts = {}): Job {
  const reading = readJob(writtenJob(ID, parts));
  if (reading.problems)
    throw invalid(
      "The sample job",
      reading.problems.map(({ message }) => message),
    );
  return complete(Job, reading.written);
}

export function sampleGroup(parts: JobParts = {}): TaskGroup {
  return present(sampleJob("job", parts).TaskGroups[0], "the sample job has a group");
}

export function sampleSchedulerConfig(written: Written<typeof SchedulerConfig> = {}): SchedulerConfig {
  return complete(SchedulerConfig, written);
}

/** A node in dc1 with raw_exec, four cores of 1,000 MHz and 8 GiB. */
export function sampleFingerprint(ID: string, overrides: Partial<Fingerprint> = {}): Fingerprint {
  return {
    ID,
    Name: ID,
    Datacenter: "dc1",
    NodeClass: "",
    NodePool: "default",
    HTTPAddr: "",
    TLSEnabled: false,
    FeatureLevel: FEATURE_LEVEL,
    Attributes: { "kernel.name": "linux", "driver.raw_exec": "1", [SERVICE_DISCOVERY_ATTRIBUTE]: "true" },
    Meta: {},
    Drivers: { raw_exec: { Detected: true, Healthy: true, HealthDescription: "Healthy", Attributes: {} } },
    HostVolumes: {},
    CSIControllerPlugins: {},
    CSINodePlugins: {},
    Links: {},
    NodeResources: {
      Cpu: { CpuShares: 4000, TotalCpuCores: 4, ReservableCpuCores: [0, 1, 2, 3] },
      Devices: [],
      Memory: { MemoryMB: 8192 },
      Disk: { DiskMB: 102_400 },
      NodeNetworks: [
        {
          Mode: "host",
          Device: "lo",
          Addresses: [{ Family: "ipv4", Alias: "default", Address: "127.0.0.1", ReservedPorts: "" }],
        },
      ],
      MinDynamicPort: 20_000,
      MaxDynamicPort: 32_000,
    },
    ReservedResources: {
      Cpu: { CpuShares: 0, ReservedCpuCores: [] },
      Memory: { MemoryMB: 0 },
      Disk: { DiskMB: 0 },
      Networks: { ReservedHostPorts: "" },
    },
    ...overrides,
  };
}

export function sampleInstance(ServiceName: string, changes: Partial<ServiceInstance> = {}): ServiceInstance {
  const place = { Task: "", PortLabel: "http", Address: "10.0.0.1", Port: 8080 };
  return { ServiceName, ...place, Tags: [], Meta: {}, Health: "passing", ...changes };
}
