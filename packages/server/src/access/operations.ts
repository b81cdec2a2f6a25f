import { between } from "@drover/base";
import type { ReadHandlers } from "../operations/reading.js";
import { bearerOf } from "./bearers.js";

export const rightsReads: ReadHandlers<"rights.read"> = {
  "rights.read"(tables, _input, { principal: { rights: _rights, ...bearer }, server, token }) {
    // Read again, so that the answer's index is that of the token, its roles and its policies.
    bearerOf(tables, token);
    return {
      ...bearer,
      Policies: bearer.Policies.map(({ Name, RulesJSON }) => ({ Name, RulesJSON })),
      IsEnforced: server.guard.isOn,
      ExpiresIn: bearer.ExpiresAt === null ? null : between(server.clock.now(), bearer.ExpiresAt),
    };
  },
};
