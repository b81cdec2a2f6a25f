// What the two commands that make certificates share.
import { rmSync, writeFileSync } from "node:fs";
import { DroverError, messageOf, quote, systemCode } from "@drover/base";
import { UsageError } from "../command-line/flags.js";
import type { Issued } from "./issuing.js";

const MOST_DAYS = 36_500;

export function checkDays(days: number): void {
  if (days < 1 || days > MOST_DAYS)
    throw new UsageError(`-days must be from 1 to ${MOST_DAYS}; got ${days}.`);
}

/** Some of these go into file names too. */
export function checkDnsNames(flag: string, names: readonly string[]): void {
  const odd = names.find((name) => !/^(\*?\.)?[\w-]+(\.[\w-]+)*$/.test(name));
  if (odd !== undefined) throw new UsageError(`-${flag} must be a DNS name in ASCII; got ${quote(odd)}.`);
}

/** Writes both files or neither, and overwrites nothing. */
export function save(
  stem: string,
  { certificate, key }: Issued,
): { certificateFile: string; keyFile: string } {
  const [certificateFile, keyFile] = [`${stem}.pem`, `${stem}-key.pem`];
  create(certificateFile, certificate, 0o644);
  try {
    create(keyFile, key, 0o600);
  } catch (error) {
    rmSync(certificateFile);
    throw error;
  }
  return { certificateFile, keyFile };
}

function create(path: string, text: string, mode: number): void {
  try {
    writeFileSync(path, text, { flag: "wx", mode });
  } catch (error) {
    throw systemCode(error) === "EEXIST"
      ? new DroverError("conflict", `${quote(path)} already exists.`, {
          hint: "Move it away, or use another folder.",
        })
      : new DroverError("invalid", `Cannot write ${quote(path)}: ${messageOf(error)}`);
  }
}
