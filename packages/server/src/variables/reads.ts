import { variableKey } from "@drover/model";
import { catalogs } from "../lists/catalogs.js";
import { page } from "../lists/listing.js";
import { found, type ReadHandlers, type ReadPreparations, type Under } from "../operations/reading.js";
import { variableStub, withItems } from "./views.js";

export const variablePreparations: ReadPreparations = { "variables.read": ({ keyring }) => keyring.load() };

export const variableReads: ReadHandlers<Under<"variables">> = {
  "variables.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.variables, params, (one) => variableStub(one)),

  "variables.read"(tables, { params: { namespace: Namespace, path: Path } }, { server }) {
    const variable = found(tables.variables.get(variableKey({ Namespace, Path })), "variable");
    return withItems(variableStub(variable), server.keyring.decrypt(tables, variable));
  },
};
