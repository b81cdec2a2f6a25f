import { type Dictionary, DroverError, quote } from "@drover/base";
import { listOption } from "../fingerprint/host.js";

const DENIED_USERS = ["root", "Administrator"];
const CHECKED_DRIVERS = ["exec", "qemu", "java"];

/** Throws if a task of that driver may not ask for that user, which may be written `user:group`. */
export type UserCheck = (driver: string, user: string) => void;

/** Takes the client's `options`. */
export function userCheck(options: Dictionary<string>): UserCheck {
  const denied = (listOption(options, "user.denylist", "user.blacklist") ?? DENIED_USERS).map(plainName);
  const drivers = listOption(options, "user.checked_drivers") ?? CHECKED_DRIVERS;
  return (driver, user) => {
    if (drivers.includes(driver) && denied.includes(plainName(user)))
      throw new DroverError(
        "invalid",
        `running as user ${quote(user)} is disallowed by the client's user.denylist`,
      );
  };
}

function plainName(user: string): string {
  const [name = ""] = user.split(":");
  return /^[+-]?0+$/.test(name) ? "root" : name;
}
