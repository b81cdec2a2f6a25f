// A token is handed to a browser as one of these, so that no URL ever holds a lasting secret.
import { denied } from "@drover/api";
import { DroverError, toTimestamp } from "@drover/base";
import { redeemable } from "@drover/fsm";
import { hashOfSecret } from "@drover/model";
import { indexed, type WriteHandlers } from "../operations/writing.js";
import { newCredential, secretOf, withSecret } from "./secrets.js";

export const oneTimeWrites: WriteHandlers<`oneTimeTokens.${"create" | "exchange"}`> = {
  async "oneTimeTokens.create"(context) {
    const { principal, state, keyring, commit } = context;
    const token = principal.Kind === "token" ? state.tables.aclTokens.get(principal.ID) : undefined;
    if (!token) throw denied(principal, "an ACL token");
    if (!state.tables.dataKeys.get(token.Sealed.KeyID))
      throw new DroverError(
        "conflict",
        "This token's secret was lost in a restore, so it cannot be handed on.",
        {
          hint: "Use a newer token.",
        },
      );
    const credential = await newCredential(context);
    const { index, result } = await commit("oneTimeToken.create", {
      AccessorID: principal.ID,
      ...credential,
    });
    const { AccessorID, CreateIndex, ModifyIndex } = result;
    const OneTimeSecretID = secretOf(keyring, state.tables, result);
    const ExpiresAt = toTimestamp(result.ExpiresAt);
    const OneTimeToken = { OneTimeSecretID, AccessorID, ExpiresAt, CreateIndex, ModifyIndex };
    return indexed({ index, result: { OneTimeToken } });
  },

  async "oneTimeTokens.exchange"(context, { body }) {
    const { raft, state, clock, signal, commit } = context;
    const SecretHash = hashOfSecret(body.OneTimeSecretID);
    // Anybody may ask, so a refusal must cost no log entry. A replaced leader would refuse wrongly.
    await raft.readBarrier(signal);
    if (!context.isDecided()) redeemable(state.tables, SecretHash, clock.now());
    const { index, result } = await withSecret(
      context,
      await commit("oneTimeToken.exchange", { SecretHash }),
    );
    return indexed({ index, result: { Token: result } });
  },
};
