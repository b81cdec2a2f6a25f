import type { Timestamp } from "@drover/base";

export interface FileInfo {
  readonly Name: string;
  readonly IsDir: boolean;
  readonly Size: number;
  /** As in `drwxr-xr-x`. */
  readonly FileMode: string;
  readonly ModTime: Timestamp;
  readonly ContentType?: string;
}

/** One of the JSON objects that follow each other in a stream. An empty one only shows that it is alive. */
export interface StreamFrame {
  /** In base64. */
  readonly Data?: string;
  readonly File?: string;
  /** Where in the file the frame ends. */
  readonly Offset?: number;
  readonly FileEvent?: "file truncated" | "file deleted";
}
