import { createReadStream } from "node:fs";
import type { Forecast } from "@drover/model";
import type { forecastFromSnapshot } from "@drover/server";

/** Runs a server's scheduler, and nothing else of one. */
export async function forecastFromFile(
  path: string,
  question: Parameters<typeof forecastFromSnapshot>[1],
): Promise<Forecast> {
  const server = await import("@drover/server");
  const read = async function* (): AsyncIterable<Uint8Array> {
    yield* createReadStream(path);
  };
  return server.forecastFromSnapshot(read(), question);
}
