import { join } from "node:path";
import { expect } from "chai";
import { makeCertificates } from "../../support/certificates.js";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { freePort } from "../../support/ports.js";
import { until } from "../../support/waiting.js";
import { quickTemplate, workloadsOf } from "../../support/workloads.js";
import { ConsulAgent } from "../consul/agent.js";
import { VaultServer } from "../vault/server.js";

describe("a Consul and a Vault that ask for certificates", () => {
  const [consul, vault] = [new ConsulAgent(), new VaultServer()];
  const [cluster, wary] = [new Cluster(), new Cluster()];
  const { run, holds } = workloadsOf(cluster);

  before(async () => {
    const { server, cli } = await makeCertificates(join(cluster.root, "certificates"));
    const [https, address] = [await freePort(), `127.0.0.1:${await freePort()}`];
    const { ca, cert, key } = server;
    await Promise.all([
      consul.start({
        config: {
          ports: { https },
          ca_file: ca,
          cert_file: cert,
          key_file: key,
          verify_incoming_https: true,
        },
      }),
      vault.start({
        listener: {
          address,
          tls_cert_file: cert,
          tls_key_file: key,
          tls_client_ca_file: ca,
          tls_require_and_verify_client_cert: true,
        },
      }),
    ]);
    const config = (trust) => {
      const files = `${trust}\ncert_file = "${cli.cert}"\nkey_file = "${cli.key}"`;
      return `
        consul {\naddress = "127.0.0.1:${https}"\nssl = true\n${files}\n}
        vault {\nenabled = true\naddress = "${address}"\ntoken = "${vault.token}"\n${files}\n}`;
    };
    await Promise.all([
      cluster.start({ config: config(`ca_file = "${ca}"`) }),
      wary.start({ config: config("") }),
    ]);
  });
  after(() =>
    Promise.all([cluster, wary].map((one) => one.stop())).finally(() =>
      Promise.all([consul.stop(), vault.stop()]),
    ),
  );

  it("answer templates, and a native task that is given the agent's files", async () => {
    await consul.api("PUT", "/v1/kv/colour", "red");
    const text = '{{ key "colour" }} {{ (secret "auth/token/lookup-self").Data.period }}';
    const task = {
      Vault: { Policies: ["default"] },
      Templates: [quickTemplate("local/out", text)],
      Resources: { MemoryMB: 200 },
    };
    const group = { Services: [{ Name: "native", Connect: { Native: true } }] };
    const native = await run(
      shellJob("native", `${consul.bin}/consul kv get colour >local/said 2>&1; ${IDLE}`, { group, task }),
    );
    await holds(native, "local/out", `red ${72 * 3600}`);
    await holds(native, "local/said", "red\n");
  });

  it("are not trusted without their CA, and the agent says why", async () => {
    for (const name of ["Consul", "Vault"])
      await until("the complaint", () =>
        new RegExp(`cannot reach ${name} at https:.*certificate`).test(wary.clients[0].output),
      );
    const [{ ID }] = await wary.get("/v1/nodes");
    expect((await wary.get(`/v1/node/${ID}`)).Attributes).not.to.have.any.keys(
      "consul.version",
      "vault.version",
    );
  });
});
