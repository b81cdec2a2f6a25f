// What the records of access control have in common.
import { MOST_DESCRIPTION_BYTES } from "../cluster/namespace.js";
import { about, int, type Problem, unsupported } from "../schema/index.js";

/** How many policies, and how many roles, one token or role can name. */
export const MOST_LINKS = 1000;

/** A record that was read can be sent back whole. */
export const readBack = {
  CreateIndex: int().serverOwned(),
  ModifyIndex: int().serverOwned(),
  Hash: unsupported(false).serverOwned(),
  CreateTime: unsupported(false).serverOwned(),
  ModifyTime: unsupported(false).serverOwned(),
};

export function* hasPlainName({ Name }: { readonly Name: string }): Iterable<Problem> {
  if (!/^[a-zA-Z\d-]{1,128}$/.test(Name))
    yield about("Name", `invalid name '${Name.slice(0, 130)}': use up to 128 letters, digits and dashes`);
}

export function* hasShortDescription({ Description }: { readonly Description: string }): Iterable<Problem> {
  if (Buffer.byteLength(Description) > MOST_DESCRIPTION_BYTES)
    yield about("Description", `description longer than ${MOST_DESCRIPTION_BYTES}`);
}
