// How a service is asked whether it is well, and what follows when it is not.
import { type Dictionary, quote, seconds } from "@drover/base";
import {
  about,
  anyCaseOf,
  block,
  bool,
  type Context,
  duration,
  type Infer,
  int,
  listMap,
  obsolete,
  one,
  oneOf,
  string,
  strings,
} from "../schema/index.js";
import { serviceNameIn, serviceTaskIn } from "./service-name.js";

export const ON_UPDATE = ["require_healthy", "ignore_warnings", "ignore"] as const;
export type OnUpdate = (typeof ON_UPDATE)[number];

function lentByService(context: Context): Dictionary<unknown> | null | undefined {
  return context.enclosing("service")["CheckRestart"] as Dictionary<unknown> | null | undefined;
}

function lentOr<T>(key: string, usual: T): (context: Context) => T {
  return (context) => (lentByService(context)?.[key] as T | null | undefined) ?? usual;
}

/** A check's own lies over its service's. Tools send 0 and false for what was left out, so those override nothing. */
export const CheckRestart = block("check_restart", {
  /** 0 never restarts. */
  Limit: int({ min: 0 }).zeroMeansUnset().default(lentOr("Limit", 0)).spelledAs(0),
  Grace: duration().default(lentOr("Grace", "1s")),
  IgnoreWarnings: bool().zeroMeansUnset().default(lentOr("IgnoreWarnings", false)).spelledAs(false),
});
export type CheckRestart = Infer<typeof CheckRestart>;

/** What a method, or the name of a header, is made of. */
export const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
export const isOneLine = (value: string): boolean => !/[\r\n\0]/.test(value);
const isSettled = (text: string): boolean => text !== "" && !text.includes("${");

export const Check = block("check", {
  Name: string().default((context) => `service: ${quote(serviceNameIn(context))} check`),
  Type: anyCaseOf("http", "tcp", "grpc", "script").required(),
  Interval: duration(),
  Timeout: duration(),
  /** Empty for the service's. */
  PortLabel: string().hcl("port"),
  AddressMode: oneOf("host", "alloc", "alloc_ipv6", "driver"),

  Protocol: string(),
  Method: string(),
  Path: string(),
  Header: listMap(),
  Body: string(),
  TLSServerName: string(),
  TLSSkipVerify: bool(),
  GRPCService: string(),
  GRPCUseTLS: bool(),
  Command: string(),
  Args: strings(),
  /** Where a script runs. */
  TaskName: string().default(serviceTaskIn).hcl("task"),

  InitialStatus: oneOf("passing", "warning", "critical"),
  SuccessBeforePassing: int({ min: 0 }),
  FailuresBeforeWarning: int({ min: 0 }),
  FailuresBeforeCritical: int({ min: 0 }),
  OnUpdate: oneOf(...ON_UPDATE).default(
    (context) => (context.enclosing("service")["OnUpdate"] as OnUpdate | null) ?? "require_healthy",
  ),
  CheckRestart: one(CheckRestart).impliedWhen((context) => !!lentByService(context)),
  Notes: string(),
  /** Its service's sidecar lets it through. */
  Expose: bool(),
  Advertise: obsolete(),
}).check(
  function* takesItsTime(check) {
    for (const key of ["Interval", "Timeout"] as const)
      if (check[key] < seconds(1))
        yield about(
          key,
          `${key.toLowerCase()} ${check[key] === 0 ? "is required, and " : ""}cannot be lower than 1s.`,
        );
  },
  function* makesARequest({ Type, Path, Protocol, Method, Header }) {
    if (Type !== "http") return;
    if (Path === "") yield 'http type must have http path, such as "/health".';
    if (/^[a-z][a-z\d+.-]*:\/\//i.test(Path))
      yield about("Path", "http type must have relative http path: the host and port are the service's.");
    if (isSettled(Protocol) && !/^https?$/i.test(Protocol))
      yield about("Protocol", `protocol must be "http" or "https", not ${quote(Protocol)}.`);
    if (isSettled(Method) && !HTTP_TOKEN.test(Method))
      yield about("Method", `${quote(Method)} is not an HTTP method.`);
    for (const [name, values] of Object.entries(Header)) {
      if (!name.includes("${") && !HTTP_TOKEN.test(name))
        yield about("Header", `${quote(name)} is not the name of a header.`);
      if (!values.every(isOneLine)) yield about("Header", `The header ${quote(name)} must be on one line.`);
    }
  },
  function* runsAScript(check) {
    if (check.Type !== "script") return;
    if (check.Command === "") yield "script type must have a valid script path in command.";
    for (const [key, name] of THRESHOLDS)
      if (check[key] > 0) yield about(key, `${name} not supported for check of type "script".`);
  },
  function* restartsOnlyForWhatCounts({ OnUpdate, CheckRestart: restart }) {
    if (restart && OnUpdate === "ignore")
      yield 'on_update value "ignore" is not compatible with check_restart.';
    if (restart && OnUpdate === "ignore_warnings" && !restart.IgnoreWarnings)
      yield 'on_update value "ignore_warnings" needs ignore_warnings = true in check_restart.';
  },
);
export type Check = Infer<typeof Check>;

/** How many results in a row it takes to change a status. */
export const THRESHOLDS = [
  ["SuccessBeforePassing", "success_before_passing"],
  ["FailuresBeforeWarning", "failures_before_warning"],
  ["FailuresBeforeCritical", "failures_before_critical"],
] as const;
