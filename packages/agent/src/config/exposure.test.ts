import { complete } from "@drover/model";
import { expect } from "chai";
import { withAddresses } from "./addresses.js";
import { exposuresOf } from "./index.js";
import { AgentConfig } from "./schema/agent.js";

describe("the warnings of what is left open", () => {
  const warnings = (written) =>
    exposuresOf(withAddresses(complete(AgentConfig, { Server: { Enabled: true }, ...written }), "10.0.0.5"));
  const subjects = (written) => warnings(written).map((text) => text.split(":")[0]);
  const [NO_ACLS, HTTP, RPC, SERVERS] = [
    "ACLs are off",
    "TLS is off for HTTP",
    "TLS is off for RPC",
    "Servers do not prove themselves",
  ];
  const TLSConfig = { EnableHTTP: true, EnableRPC: true, VerifyServerHostname: true };

  it("name each gap of an agent that listens beyond loopback", () => {
    expect(subjects({})).to.eql([NO_ACLS, HTTP, RPC, SERVERS]);
    expect(subjects({ Server: {}, Client: { Enabled: true } })).to.eql([NO_ACLS, HTTP]);
    expect(subjects({ TLSConfig })).to.eql([NO_ACLS]);
    expect(subjects({ ACL: { Enabled: true }, Server: { Enabled: true, EncryptKey: "k" } })).to.eql([
      HTTP,
      RPC,
    ]);
    expect(
      subjects({ ACL: { Enabled: true }, TLSConfig: { ...TLSConfig, VerifyServerHostname: false } }),
    ).to.eql([SERVERS]);
  });

  it("name only the ports that others can reach", () => {
    const [first] = warnings({ Addresses: { HTTP: "127.0.0.1" } });
    expect(first).to.include("reaches 0.0.0.0:4647 can");
  });

  it("are none on loopback, or with ACLs and mTLS", () => {
    for (const BindAddr of ["127.0.0.1", "127.0.3.4", "::1", "localhost"])
      expect(warnings({ BindAddr })).to.eql([]);
    expect(warnings({ ACL: { Enabled: true }, TLSConfig })).to.eql([]);
  });
});
