// Walks the table of operations, so a new one is covered as soon as it has a row.
import { nodeToken, Rights } from "@drover/acl";
import { isInteractive, operations, urlOf } from "@drover/api";
import { explain, systemClock } from "@drover/base";
import { readPolicyRules } from "@drover/jobspec";
import { CAPABILITIES } from "@drover/model";
import { sampleFingerprint } from "@drover/model/testing";
import * as rpc from "@drover/rpc";
import { expect } from "chai";
import { fetchAs, holderOf, socketAs } from "../../support/access.js";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";

const [HOME, JOB, POOL, PATH] = ["home-namespace", "home-job", "home-pool", "home/variable"];
const REFUSAL = "Permission denied";
const LEVELS = ["list", "read", "write"];
const NAMES = Object.keys(operations);

const job = {
  ...shellJob(JOB, IDLE, {
    group: { Scaling: { Min: 1, Max: 2 } },
    task: { Actions: [{ Name: "act", Command: "true" }] },
  }),
  Namespace: HOME,
};

/** The kind of rule that grants a permission, and the capability or level in it. */
function grantOf(permission) {
  const [subject, right] = permission.split(":");
  if (["agent", "node", "operator", "plugin"].includes(subject) && LEVELS.includes(right))
    return { kind: `${subject}Policy`, right };
  return {
    kind: { operator: "operator", variable: "variable", pool: "nodePool" }[subject] ?? "namespace",
    right,
  };
}

/** The kind of thing that a route's `id` names. It goes by the route, so that a wrong permission shows. */
function thingIn(route) {
  return /\/v1\/(?:client\/)?(\w+)\/.*:id/.exec(route)?.[1];
}

/** All that an operation needs, as the table says. */
function needsOf(name) {
  const { permission, alsoNeeds } = operations[name];
  const more = permission.startsWith("task:") ? "task:alloc-node-exec" : alsoNeeds?.({ purge: true });
  return more ? [permission, more] : [permission];
}

const EVERYTHING = {
  ...CAPABILITIES,
  agentPolicy: ["write", "read"],
  nodePolicy: ["write", "read"],
  operatorPolicy: ["write", "read"],
  pluginPolicy: ["write", "read", "list"],
};

function rulesOf(held, { namespace = HOME, pool = POOL } = {}) {
  const listed = (kind) => (held[kind]?.length ? `capabilities = ${JSON.stringify(held[kind])}` : "");
  const level = (area) => (held[`${area}Policy`]?.length ? `policy = "${held[`${area}Policy`][0]}"` : "");
  const block = (head, ...lines) => (lines.some(Boolean) ? `${head} {\n${lines.join("\n")}\n}` : "");
  return [
    block(
      `namespace "${namespace}"`,
      listed("namespace"),
      block("variables", block('path "*"', listed("variable"))),
    ),
    block(`node_pool "${pool}"`, listed("nodePool")),
    block("operator", level("operator"), listed("operator")),
    block("agent", level("agent")),
    block("node", level("node")),
    block("plugin", level("plugin")),
  ].join("\n");
}

function only(permissions) {
  const held = {};
  for (const { kind, right } of permissions.map(grantOf)) (held[kind] ??= []).push(right);
  return held;
}

/** Every right that does not amount to this one. */
function allBut(permission) {
  if (permission === "management") return EVERYTHING;
  const { kind, right } = grantOf(permission);
  const amountsToIt = (Capabilities) =>
    kind === "namespace"
      ? new Rights([readPolicyRules("policy", rulesOf({ namespace: Capabilities }))]).inNamespace(HOME, right)
      : Capabilities.some((one) =>
          kind.endsWith("Policy") ? LEVELS.indexOf(one) >= LEVELS.indexOf(right) : one === right,
        );
  const kept = EVERYTHING[kind].reduce(
    (some, one) => (amountsToIt([...some, one]) ? some : [...some, one]),
    [],
  );
  // An operator's policy is short for capabilities.
  return { ...EVERYTHING, ...(kind === "operator" && { operatorPolicy: [] }), [kind]: kept };
}

describe("every operation", () => {
  const cluster = new Cluster();
  const tokens = new Map();
  const closing = new AbortController();
  let ids, connection, stranger;

  async function tokenWith(rules) {
    if (!tokens.has(rules)) tokens.set(rules, (await holderOf(cluster, rules)).SecretID);
    return tokens.get(rules);
  }

  before(async () => {
    await cluster.start({ acl: true, config: "limits { http_max_conns_per_client = 0 }" });
    const { server } = cluster;
    await server.api("PUT", "/v1/namespace", { Name: HOME });
    await server.api("PUT", "/v1/node/pools", { Name: POOL });
    await server.api("PUT", `/v1/var/${PATH}?namespace=${HOME}`, { Items: { a: "b" } });
    await cluster.register(job);
    const allocation = await until("the task to run", async () =>
      (await server.get("/v1/allocations?namespace=*")).find(
        ({ ClientStatus }) => ClientStatus === "running",
      ),
    );
    const [policy] = await server.get("/v1/scaling/policies?namespace=*");
    const { ID, EvalID: evaluation, NodeID: node } = allocation;
    const { DeploymentID: deployment } = await server.get(`/v1/allocation/${ID}`);
    ids = { allocation: ID, fs: ID, evaluation, deployment, node, scaling: policy.ID };
    const { namespace, variable, nodePool } = EVERYTHING;
    stranger = await tokenWith(
      rulesOf({ namespace, variable, nodePool }, { namespace: "away", pool: "away" }),
    );
    connection = (await rpc.grpcNetwork(console)).connect(`127.0.0.1:${server.ports.rpc}`);
  });
  after(() => {
    closing.abort();
    connection?.close();
    return cluster.stop();
  });

  /** About what is at home, as far as the operation's row says what that is. */
  function requestFor(name, namespace = HOME) {
    const { permission, params: declared, route, body, kind } = operations[name];
    const [subject] = permission.split(":");
    const known = {
      id: ids[thingIn(route)] ?? JOB,
      allocID: ids.allocation,
      name: subject === "pool" ? POOL : HOME,
      path: subject === "variable" ? PATH : "alloc",
      task: "main",
      action: "act",
      type: "stdout",
      table: "namespaces",
      profile: "goroutine",
      command: '["true"]',
      address: "127.0.0.1:1",
    };
    const required = Object.entries(declared).filter(([, param]) => param.required);
    const params = {
      ...Object.fromEntries(required.map(([key]) => [key, known[key] ?? "any"])),
      namespace,
      ...(kind === "node" && { node_id: ids.node }),
      ...("purge" in declared && { purge: "true" }),
    };
    const sent = { job: { Job: job }, pool: { Name: POOL }, volume: volumeBody(body) }[subject] ?? {};
    return { name, params, body: body && !route.startsWith("GET") ? sent : undefined };
  }

  /** Each way gives the start of the answer or of the error, or undefined if the operation does not go that way. */
  const overHttp = (agentOf) => async (request, token) => {
    const { command, ...params } = request.params;
    const { method, url } = urlOf(request.name, { ...params, command: command && JSON.parse(command) });
    if (isInteractive(request.name)) {
      const { heard, reason } = await (await socketAs(token, agentOf(), url)).ended;
      return reason + heard;
    }
    const response = await fetchAs(token, agentOf(), url, { method, body: request.body });
    const text = await firstOf(response.body ?? []);
    expect(text.startsWith(REFUSAL) && response.status !== 403, "a refusal has the status 403").to.equal(
      false,
    );
    return text;
  };

  const overGrpc = (methods) => async (request, Token) => {
    const { name: Name, params: Params } = request;
    const Credentials = { Token, Source: "" };
    const operation = { Name, Params, Body: Buffer.from(JSON.stringify(request.body) ?? ""), Credentials };
    const method = methods[Name] ?? methods[operations[Name].kind];
    const { signal } = closing;
    const call = async () => {
      if (method === rpc.saveBackup)
        return firstOf((await rpc.saveFrom(connection, operation, signal)).chunks);
      if (Name === "snapshots.restore")
        return String(await rpc.restoreAt(connection, method, operation, signal));
      if (method.request === rpc.streamOperation.request)
        return firstOf(rpc.streamFrom(connection, method, operation, signal));
      const tag = { RequestID: crypto.randomUUID(), Deadline: (Date.now() + 8000) * 1e6 };
      const caller = rpc.sharedCaller({ connection, method, clock: systemClock, signal });
      return (await caller({ ...operation, ...tag }, signal)).Json;
    };
    return method && call().catch(explain);
  };

  const WAYS = {
    "a server's HTTP": overHttp(() => cluster.server),
    "a client's HTTP": overHttp(() => cluster.clients[0]),
    "gRPC, as from a client": overGrpc({
      read: rpc.forwardOperation,
      write: rpc.forwardOperation,
      server: rpc.forwardOperation,
      node: rpc.streamOperation,
      feed: rpc.streamOperation,
      "snapshots.save": rpc.saveBackup,
      "snapshots.restore": rpc.restoreBackup,
    }),
    "gRPC, as from a server": overGrpc({
      write: rpc.forwardWrite,
      node: rpc.streamFromSession,
      "snapshots.restore": rpc.restoreAtLeader,
    }),
  };

  /** Lists the ways on which the answer is not as it should be. */
  async function failures(name, token, isRight, namespace) {
    const ways = Object.entries(WAYS);
    const answers = await Promise.all(ways.map(([, send]) => send(requestFor(name, namespace), token)));
    return ways.flatMap(([way], i) =>
      answers[i] === undefined || isRight(answers[i]) ? [] : `${name} by ${way}: ${answers[i].slice(0, 200)}`,
    );
  }

  async function walk(names, check) {
    expect(names).to.not.eql([]);
    const found = [];
    for (const name of names) found.push(...(await check(name)));
    expect(found).to.eql([]);
  }

  const isRefusal = (answer) => answer.startsWith(REFUSAL);
  const open = NAMES.filter((name) => ["anyone", "bearer"].includes(operations[name].permission));
  const guarded = NAMES.filter((name) => !open.includes(name));

  it("refuses no token", () => walk(guarded, (name) => failures(name, "", isRefusal)));

  it("refuses a token that is not known", () =>
    walk(
      NAMES.filter((name) => operations[name].permission !== "anyone"),
      (name) => failures(name, "00000000-1111-2222-3333-444444444444", isRefusal),
    ));

  it("refuses a token that may do all in another namespace and pool", () =>
    walk(guarded, (name) => failures(name, stranger, isRefusal)));

  it("goes by the namespace of what it names by ID, whichever the request claims", () => {
    const namesOne = (name) => thingIn(operations[name].route) in ids || "allocID" in operations[name].params;
    return walk(guarded.filter(namesOne), (name) => failures(name, stranger, isRefusal, "away"));
  });

  it("refuses another node's secret, as do the methods by which a node speaks", async () => {
    const { signal } = closing;
    const [Secret, NodeID] = ["its-own-secret", ids.node];
    const hello = (id) => ({
      Hello: {
        Fingerprint: sampleFingerprint(id, { Drivers: {}, Attributes: {} }),
        Secret,
        Seen: rpc.OUTSET,
      },
    });
    expect(await rpc.call(connection, rpc.nodeSession, hello("another"), signal)).to.have.property("Alive");
    await walk(guarded, (name) => failures(name, nodeToken("another", Secret), isRefusal));

    const relay = rpc.sharedCaller({ connection, method: rpc.nodeRelay, clock: systemClock, signal });
    const attempts = [
      rpc.call(connection, rpc.nodeSession, hello(NodeID), signal),
      relay(hello(NodeID), signal),
      ...["Heartbeat", "Reports", "Ask"].map((kind) => relay({ [kind]: { NodeID, Secret } }, signal)),
    ];
    for (const said of await Promise.all(attempts.map((one) => one.catch(explain))))
      expect(said).to.include("registered with another secret");
  });

  it("refuses a token that lacks just one thing that it needs", () =>
    walk(guarded, async (name) => {
      const found = [];
      for (const need of needsOf(name))
        found.push(...(await failures(name, await tokenWith(rulesOf(allBut(need))), isRefusal)));
      return found;
    }));

  it("shows nothing of a namespace to those outside it, if it needs no capability", () => {
    const secrets = [HOME, JOB, POOL, PATH, cluster.access.token, ...Object.values(ids)];
    // As in Nomad, metrics are open, and have jobs' names among their labels.
    const names = open.filter((name) => !name.startsWith("metrics."));
    const tellsNothing = (answer) => isRefusal(answer) || !secrets.some((one) => answer.includes(one));
    return walk(names, async (name) => [
      ...(await failures(name, "", tellsNothing)),
      ...(await failures(name, stranger, tellsNothing)),
    ]);
  });

  // Last, since these take effect.
  it("lets in a token that has only what it needs", () =>
    walk(guarded, async (name) => {
      const needs = needsOf(name);
      const token = needs.includes("management")
        ? cluster.access.token
        : await tokenWith(rulesOf(only(needs)));
      return failures(name, token, (answer) => !isRefusal(answer));
    }));
});

/** One that is valid, since its namespace is read from it. */
function volumeBody(schema) {
  const RequestedCapabilities = [{ AccessMode: "single-node-writer", AttachmentMode: "file-system" }];
  const volume = { ID: JOB, Name: JOB, RequestedCapabilities };
  return schema?.fields.Volumes ? { Volumes: [{ ...volume, PluginID: "any" }] } : { Volume: volume };
}

/** A stream may have no end. */
async function firstOf(chunks) {
  for await (const chunk of chunks) return Buffer.from(chunk).toString();
  return "";
}
