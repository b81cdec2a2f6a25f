import { DroverError, VERSION } from "@drover/base";

/** The layout of the log, the state file and snapshots. Each of them records it. */
export const FORMAT = 1;

export function checkFormat(source: string, format: number): void {
  if (format <= FORMAT) return;
  throw new DroverError(
    "unreadable",
    `${source} is in format ${format}, and drover ${VERSION} reads formats up to ${FORMAT}.`,
    { hint: "Run the newer drover that wrote it." },
  );
}

export function damage(source: string, finding: string): DroverError {
  return new DroverError("unreadable", `${source} is damaged: ${finding}.`, {
    hint: "If a majority of the servers is healthy, move this server's data_dir aside and start it again: it rejoins and copies their data.",
  });
}
