// The files by which a task with a root of its own resolves names.
import type { DNS } from "@drover/model";

/** What `dns` leaves out is as in `inherited`, the host's file. */
export function resolverConfig({ Servers, Searches, Options }: DNS, inherited: string): string {
  const section = (keyword: string, values: readonly string[]): string[] =>
    values.length > 0
      ? values.map((value) => `${keyword} ${value}`)
      : inherited.split("\n").filter((line) => line.split(/\s/)[0] === keyword);
  const oneLine = (words: readonly string[]): string[] => (words.length > 0 ? [words.join(" ")] : []);
  return asFile([
    ...section("nameserver", Servers),
    ...section("search", oneLine(Searches)),
    ...section("options", oneLine(Options)),
  ]);
}

export function hostsFile(entries: readonly (readonly [address: string, name: string])[]): string {
  return asFile([
    "127.0.0.1 localhost",
    "::1 localhost ip6-localhost ip6-loopback",
    ...entries.filter(([address, name]) => address !== "" && name !== "").map((entry) => entry.join(" ")),
  ]);
}

function asFile(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
