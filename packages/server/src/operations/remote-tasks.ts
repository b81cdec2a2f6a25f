import { catalogs } from "../lists/catalogs.js";
import { page } from "../lists/listing.js";
import type { ReadHandlers } from "./reading.js";
import { indexed, type WriteHandlers } from "./writing.js";

export const remoteTaskReads: ReadHandlers<"remoteTasks.list"> = {
  "remoteTasks.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.remoteTasks, params, (task) => task),
};

export const remoteTaskWrites: WriteHandlers<"remoteTasks.forget"> = {
  "remoteTasks.forget": async ({ commit }, { params }) =>
    indexed(await commit("remoteTask.forget", { ID: params.id })),
};
