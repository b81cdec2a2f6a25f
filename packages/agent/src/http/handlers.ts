import type { Roles } from "../roles.js";
import { dispatch } from "./dispatch.js";
import type { HttpHandlers } from "./listener.js";

/** The whole API. Requests that come early wait for the roles. */
export function handlersOf(starting: () => Promise<Roles>): HttpHandlers {
  return {
    respond: (request, response, gone) =>
      starting().then(
        (roles) => dispatch(roles, request, response, gone),
        () => void response.destroy(),
      ),
    async upgrade(request, gone) {
      const [roles, { acceptSocket }] = await Promise.all([starting(), import("./sockets.js")]);
      await acceptSocket(roles, request, gone);
    },
  };
}
