// The example job, and what to try once it runs.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { root } from "../build/files.js";
import { BIN, CLEAN_ENV } from "./local-agent.js";
import { waitFor } from "./patience.js";

const HELLO = "examples/hello.nomad.hcl";

/** Resolves with the service's URL once it answers. */
export async function runHello({ api }, signal) {
  const args = [BIN, "job", "run", "-detach", `-address=${api.url}`, HELLO];
  await promisify(execFile)(process.execPath, args, { cwd: root, env: CLEAN_ENV, signal });
  return waitFor('the job "hello" to answer', signal, async (limit) => {
    const stubs = await api.get("/v1/job/hello/allocations", limit);
    const { ID } = stubs.find(({ ClientStatus }) => ClientStatus === "running");
    const { AllocatedResources } = await api.get(`/v1/allocation/${ID}`, limit);
    const [{ HostIP, Value }] = AllocatedResources.Shared.Ports;
    const url = `http://${HostIP}:${Value}`;
    return (await fetch(url, { method: "HEAD", signal: limit })).ok && url;
  });
}

export function welcome({ api, agents, servers, leader, folder }, url) {
  const role = (agent) => (agent === leader ? "  leader" : "");
  const survivor = servers.find((server) => server !== leader);
  return `
hello is running at ${url}
The web pages are at ${api.url}/ui

${agents.map((agent) => `  ${agent.name}  ${agent.url}  pid ${agent.pid}${role(agent)}`).join("\n")}

Their logs and data are in ${folder}

To try, in another terminal in this folder:

  alias drover=bin/drover.cjs
  export DROVER_ADDR=${api.url}
  curl ${url}
  drover job status hello
  drover alloc logs -job hello
  drover job run -var count=3 -var greeting=Howdy ${HELLO}
  drover job run examples/batch.nomad.hcl
  kill -9 ${leader.pid}; drover server members -address=${survivor.url}

Ctrl-C stops everything and removes the data.`;
}
