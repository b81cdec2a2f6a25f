/** Flags of `unshare`. Nothing inside can reach out, and every process inside ends with the first. */
export const SEALED = ["--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"];

/** The address of the sealed machine, whose default route leads nowhere. */
export const ADDRESS = "10.200.0.1";
