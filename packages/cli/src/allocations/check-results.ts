import { compareText, type Dictionary, seconds, unixNanos } from "@drover/base";
import type { CheckResult } from "@drover/sdk";
import { localTime } from "../terminal/format.js";
import { table, tableOf } from "../terminal/layout.js";
import { bold, type Text } from "../terminal/text.js";

const ownerOf = ({ Task }: CheckResult): string => Task ?? "(group)";

function inOrder(results: Dictionary<CheckResult>): CheckResult[] {
  return Object.values(results).sort(
    (a, b) => compareText(a.Service, b.Service) || compareText(a.Check, b.Check),
  );
}

export function checkTable(results: Dictionary<CheckResult>): string[] {
  if (Object.keys(results).length === 0) return [];
  return tableOf(inOrder(results), [
    ["Service", ({ Service }) => Service],
    ["Task", ownerOf],
    ["Name", ({ Check }) => Check],
    ["Mode", ({ Mode }) => Mode],
    ["Status", ({ Status }) => Status],
  ]);
}

export function describeChecks(results: Dictionary<CheckResult>): Text[] {
  const all = inOrder(results);
  return [
    bold(`Status of ${all.length} Nomad Service Checks`),
    ...all.flatMap((one) => ["", ...describe(one)]),
  ];
}

function describe(result: CheckResult): string[] {
  const { ID, Check, Group, Service, Status, StatusCode, Mode, Timestamp, Output } = result;
  const rows = Object.entries({
    ID,
    Name: Check,
    Group,
    Task: ownerOf(result),
    Service,
    Status,
    ...(StatusCode && { StatusCode }),
    Mode,
    Timestamp: localTime(unixNanos(seconds(Timestamp))),
    Output: Output.trimEnd(),
  });
  return table(rows, { gap: "  =  " });
}
