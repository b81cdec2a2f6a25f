import { expect } from "chai";
import * as fc from "fast-check";
import { ipFromBytes, ipToBytes } from "./ip.js";

describe("IP addresses as bytes", () => {
  it("reads every spelling, and writes the shortest", () => {
    const again = (text) => ipFromBytes(ipToBytes(text));
    expect(
      ["10.0.0.255", "::", "::1", "FE80::0001%eth0", "1:0:0:2:0:0:0:3", "::ffff:1.2.3.4", "1::"].map(again),
    ).to.eql(["10.0.0.255", "::", "::1", "fe80::1", "1:0:0:2::3", "::ffff:102:304", "1::"]);
  });

  it("reads back what it writes", () => {
    const sparse = fc.array(fc.oneof(fc.constant(0), fc.nat(255)), { minLength: 16, maxLength: 16 });
    fc.assert(
      fc.property(sparse, (bytes) => Buffer.from(bytes).equals(ipToBytes(ipFromBytes(Buffer.from(bytes))))),
    );
  });
});
