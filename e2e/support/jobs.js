/** A job of one shell script. Its deployments finish as soon as the task runs. */
export function shellJob(ID, script, { type = "service", count = 1, group = {}, task = {} } = {}) {
  return {
    ID,
    Type: type,
    TaskGroups: [
      {
        Name: "app",
        Count: count,
        ...(type === "service" && { Update: { MinHealthyTime: 1e6 } }),
        Tasks: [
          {
            Name: "main",
            Driver: "raw_exec",
            Config: { command: "/bin/sh", args: ["-c", script] },
            Resources: { CPU: 10, MemoryMB: 10 },
            ...task,
          },
        ],
        ...group,
      },
    ],
  };
}

/** Long enough for any test, and bounded in case one is killed before it can clean up. */
export const IDLE = "exec sleep 600";
