import { MemoryStore, present } from "@drover/base";
import type { Chunks, Disk, Draft } from "./disk.js";

export class MemoryDisk implements Disk {
  readonly folder = "memory";
  readonly store = new MemoryStore();
  readonly files = new Map<string, readonly Uint8Array[]>();

  async open(): Promise<MemoryStore> {
    return this.store;
  }

  async has(name: string): Promise<boolean> {
    return this.files.has(name);
  }

  async *read(name: string): AsyncIterable<Uint8Array> {
    yield* present(this.files.get(name), "only files that exist are read");
  }

  async draft(name: string, chunks: Chunks): Promise<Draft> {
    const content: Uint8Array[] = [];
    for await (const chunk of chunks) content.push(chunk);
    return { commit: async () => void this.files.set(name, content), discard: async () => {} };
  }
}
