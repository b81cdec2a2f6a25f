import { expect } from "chai";
import { pack, unpack } from "./msgpack.js";

const roundTrip = (value) => unpack(pack(value));

describe("msgpack", () => {
  it("keeps plain data", () => {
    const value = {
      text: "é🐑",
      none: null,
      list: [true, -1, 0.5, 2 ** 53, 1.9e18, [], {}],
      bytes: Buffer.of(0, 255),
    };
    expect(roundTrip(value)).to.eql(value);
  });

  const awkward = ["__proto__", "~__proto__", "~~__proto__", "a__proto__", "toJSON", "constructor"];
  for (const key of [...awkward, "hasOwnProperty", "__keys__", "length", "", "0", 'a"b']) {
    it(`keeps the key "${key}"`, () => {
      // Records of a shape that has been seen before take another path, both ways.
      const json = JSON.stringify(
        [
          { a: 1 },
          { a: 1, [key]: "__proto__" },
          { a: 1, [key]: null, b: 2 },
          { [key]: { [key]: [] } },
        ].flatMap((record) => Array(5).fill(record)),
      );
      const copy = roundTrip(JSON.parse(json));
      expect(JSON.stringify(copy)).to.equal(json);
      expect(copy.map(Object.getPrototypeOf).every((one) => one === Object.prototype)).to.equal(true);
    });
  }

  it("keeps apart keys that differ only in how they are escaped", () => {
    const json = '{"__proto__":1,"~__proto__":2,"__proto_":3}';
    expect(JSON.stringify(roundTrip(JSON.parse(json)))).to.equal(json);
  });

  it("gives results that later work does not change", () => {
    const bytes = pack({ data: Buffer.from("abc") });
    pack({ other: "x".repeat(100) });
    const value = unpack(bytes);
    bytes.fill(0);
    expect(value).to.eql({ data: Buffer.from("abc") });
  });

  it("writes and reads the bytes that are already on disks", () => {
    const value = JSON.parse('[{"ID":"a","__proto__":1},{"ID":"b","__proto__":2}]');
    const hex = "92d4724092a24944aa7e5f5f70726f746f5f5fa1610140a16202";
    expect(Buffer.from(pack(value)).toString("hex")).to.equal(hex);
    expect(unpack(Buffer.from(hex, "hex"))).to.eql(value);
  });
});
