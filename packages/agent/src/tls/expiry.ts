// Open connections outlive their certificates, so without a warning a lapse would show only at the next election.
import { X509Certificate } from "node:crypto";
import { type Cancel, toMillis, type World } from "@drover/base";
import type { Certificates } from "@drover/rpc";

const DAY_MS = 86_400_000;
const MOST_NOTICE_MS = 30 * DAY_MS;

type Surroundings = Pick<World, "clock" | "log">;

/** Of the agent's certificate and of the last of its CAs, through reloads. */
export function warnOfExpiry(world: Surroundings, certificates: Certificates): Cancel {
  let reminders: Cancel[] = [];
  const restart = (): void => {
    for (const cancel of reminders) cancel();
    const { chain, authorities } = certificates.material;
    const [last] = authorities.map(lifeOf).sort((a, b) => b.endMs - a.endMs);
    reminders = [
      remind(world, "cert_file", lifeOf(chain)),
      ...(last ? [remind(world, "ca_file", last)] : []),
    ];
  };
  restart();
  const unwatch = certificates.watch(restart);
  return () => {
    unwatch();
    for (const cancel of reminders) cancel();
  };
}

interface Life {
  readonly endMs: number;
  /** In proportion, so that short-lived certificates that are renewed in time earn no warning. */
  readonly noticeMs: number;
}

function lifeOf(pem: string): Life {
  const { validFrom, validTo } = new X509Certificate(pem);
  const endMs = Date.parse(validTo);
  return { endMs, noticeMs: Math.min(MOST_NOTICE_MS, (endMs - Date.parse(validFrom)) / 10) };
}

function remind({ clock, log }: Surroundings, setting: string, { endMs, noticeMs }: Life): Cancel {
  const facts = { setting, expiry: new Date(endMs).toISOString() };
  let cancel: Cancel;
  const look = (): void => {
    const leftMs = endMs - toMillis(clock.now());
    if (leftMs <= 0) log.error(facts, "a certificate has expired; replace it and send SIGHUP");
    else if (leftMs <= noticeMs) log.warn(facts, "a certificate expires soon; replace it and send SIGHUP");
    const untilNewsMs = [leftMs - noticeMs, leftMs].filter((ms) => ms > 0);
    cancel = clock.after(Math.min(DAY_MS, ...untilNewsMs), look);
  };
  look();
  return () => cancel();
}
