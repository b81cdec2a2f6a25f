// What the commands of access control print, laid out as Nomad does.
import type { Timestamp } from "@drover/base";
import type { AclToken } from "@drover/sdk";
import { type Column, properties, type Property, section, tableOf } from "../terminal/layout.js";
import type { Terminal } from "../terminal/terminal.js";
import type { Text } from "../terminal/text.js";

interface Output {
  readonly terminal: Terminal;
  readonly flags: { readonly json: boolean };
}

export function show<T>(
  { terminal, flags }: Output,
  value: T,
  describe: (value: T) => readonly Text[],
): void {
  if (flags.json) terminal.printJson(value);
  else terminal.print(describe(value));
}

export function showList<T>(output: Output, plural: string, items: readonly T[], columns: Column<T>[]): void {
  show(output, items, () => (items.length === 0 ? [`No ${plural} found`] : tableOf(items, columns)));
}

export function indexesOf(record: Record<"CreateIndex" | "ModifyIndex", number>): Property[] {
  return [
    ["Create Index", record.CreateIndex],
    ["Modify Index", record.ModifyIndex],
  ];
}

export function utcTime(time: Timestamp | null): string {
  return time?.replace("T", " ").replace("Z", " +0000 UTC") ?? "";
}

export function describeToken(token: AclToken): Text[] {
  const isManagement = token.Type === "management";
  const roles = tableOf(token.Roles ?? [], [
    ["ID", ({ ID }) => ID],
    ["Name", ({ Name }) => Name],
  ]);
  return [
    ...properties([
      ["Accessor ID", token.AccessorID],
      ["Secret ID", token.SecretID || "<lost in a restore>"],
      ["Name", token.Name],
      ["Type", token.Type],
      ["Global", token.Global],
      ["Create Time", utcTime(token.CreateTime)],
      ["Expiry Time", utcTime(token.ExpirationTime)],
      ...indexesOf(token),
      ["Policies", isManagement ? "n/a" : `[${token.Policies?.join(" ") ?? ""}]`],
      isManagement && ["Roles", "n/a"],
    ]),
    ...(isManagement ? [] : section("Roles", token.Roles?.length ? roles : ["<none>"])),
  ];
}
