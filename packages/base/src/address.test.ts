import { expect } from "chai";
import { formatAddress, parseAddress } from "./address.js";
import { DroverError } from "./errors.js";

describe("addresses", () => {
  const cases = [
    ["db.example.com", "db.example.com", 4647, "db.example.com:4647"],
    ["10.0.0.1:80", "10.0.0.1", 80, "10.0.0.1:80"],
    ["host:0", "host", 0, "host:0"],
    ["::", "::", 4647, "[::]:4647"],
    ["FE80::1", "FE80::1", 4647, "[FE80::1]:4647"],
    ["::ffff:10.0.0.1", "::ffff:10.0.0.1", 4647, "[::ffff:10.0.0.1]:4647"],
    ["[::1]", "::1", 4647, "[::1]:4647"],
    ["[::1]:65535", "::1", 65535, "[::1]:65535"],
  ];
  for (const [text, host, port, written] of cases) {
    it(`reads ${text} as ${written}`, () => {
      expect(parseAddress(text, 4647)).to.eql({ host, port });
      expect(formatAddress({ host, port })).to.equal(written);
    });
  }

  it("refuses anything else, and quotes it", () => {
    const wrong = [
      "",
      ":80",
      "host:",
      "host:http",
      "host:65536",
      "host:-1",
      "two words",
      "http://host",
      "host/a",
    ];
    for (const text of [...wrong, "[::1", "[::1]80", "[]", "[host", "host]:80"])
      expect(() => parseAddress(text, 1), text).to.throw(DroverError, `"${text}" is not an address.`);
  });
});
