// Jobs written in TypeScript.
import { accepted, type DriverConfigs, parseJob, type WrittenJob } from "@drover/model";

type Item<List> = NonNullable<List> extends readonly (infer One)[] ? One : never;
type WrittenGroup = Item<WrittenJob["TaskGroups"]>;
type WrittenTask = Item<WrittenGroup["Tasks"]>;

/** Its `Driver` decides the type of its `Config`. */
export type TaskDefinition<Plugins = unknown> = Omit<WrittenTask, "Name" | "Driver" | "Config"> & {
  readonly Name: string;
} & {
    [D in keyof (DriverConfigs & Plugins) & string]: {
      readonly Driver: D;
      readonly Config: (DriverConfigs & Plugins)[D];
    };
  }[keyof (DriverConfigs & Plugins) & string];

export interface GroupDefinition<Plugins = unknown> extends Omit<WrittenGroup, "Name" | "Tasks"> {
  readonly Name: string;
  readonly Tasks: readonly TaskDefinition<Plugins>[];
}

export interface JobDefinition<Plugins = unknown> extends Omit<WrittenJob, "ID" | "TaskGroups"> {
  readonly ID: string;
  readonly TaskGroups: readonly GroupDefinition<Plugins>[];
}

/**
 * Checks a job as a server would, and throws an error that lists its mistakes. `Plugins` gives the configuration of
 * other drivers, as in `defineJob<{ podman: { image: string } }>(...)`.
 */
export function defineJob<Plugins = unknown>(
  job: JobDefinition<NoInfer<Plugins>>,
): WrittenJob & { readonly ID: string } {
  accepted("The job", parseJob(job));
  return job as WrittenJob & { readonly ID: string };
}
