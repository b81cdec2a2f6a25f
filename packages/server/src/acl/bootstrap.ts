// The first management token.
import { DroverError } from "@drover/base";
import { requireBootstrappable } from "@drover/fsm";
import type { WriteHandlers } from "../operations/writing.js";
import { newCredential, withSecret } from "./secrets.js";
import { aclOf } from "./settings.js";

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export const bootstrapWrites: WriteHandlers<"acl.bootstrap"> = {
  async "acl.bootstrap"(context, { body: { BootstrapSecret: secret } }) {
    if (secret !== "" && !UUID.test(secret))
      throw new DroverError("invalid", "invalid acl token", { hint: "A token's secret must be a UUID." });
    const written = (await aclOf(context).readResetFile())?.trim() ?? "";
    const ResetIndex = /^\d{1,16}$/.test(written) ? Number(written) : null;
    // Anybody may ask, so a refusal must cost no log entry.
    if (!context.isDecided()) requireBootstrappable(context.state.tables, ResetIndex);
    const credential = await newCredential(context, secret || undefined);
    return withSecret(context, await context.commit("acl.bootstrap", { ResetIndex, ...credential }));
  },
};
