import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

// Below the ports that tasks get and those that the system hands to outgoing connections, so that
// nothing takes one between our finding it free and an agent's listening on it.
const [FIRST, LAST] = [10_000, 19_999];
let next = randomInt(FIRST, LAST);

export async function freePort() {
  for (;;) {
    const port = next;
    next = next === LAST ? FIRST : next + 1;
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
      await once(server.close(), "close");
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

export async function freePorts() {
  return { http: await freePort(), rpc: await freePort(), serf: await freePort() };
}
