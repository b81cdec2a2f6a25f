import { expect } from "chai";
import * as fc from "fast-check";
import { sharer, sharing } from "./sharing.js";

describe("sharing", () => {
  it("takes what is equal from the record before", () => {
    const [first, second] = [1, 2]
      .map((Time) => ({ Resources: { Cpu: [100] }, Events: [{ Time, Details: {} }] }))
      .map(sharer());
    expect(second.Resources).to.equal(first.Resources);
    expect(second.Events[0].Details).to.equal(first.Events[0].Details);
    expect([first.Events[0].Time, second.Events[0].Time]).to.eql([1, 2]);
  });

  it("changes no value, nor the order of any keys", () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(0, 1, "", "a", null),
        fc.array(tie("value"), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom("a", "b", "0", "__proto__"), tie("value"), { maxKeys: 2 }),
      ),
    }));
    const text = value.map((one) => JSON.stringify(one));
    const isHarmless = (ofFresh, ofModel) => {
      const model = JSON.parse(ofModel);
      const shared = sharing(JSON.parse(ofFresh), model);
      expect([JSON.stringify(shared), JSON.stringify(model)]).to.eql([ofFresh, ofModel]);
    };
    fc.assert(fc.property(text, text, isHarmless), { seed: 1, numRuns: 3000 });
  });

  it("takes no bytes for others", () => {
    const fresh = { Sealed: Buffer.alloc(0) };
    expect(sharing(fresh, { Sealed: {} })).to.equal(fresh);
    expect(sharing({}, Buffer.alloc(0))).to.eql({});
  });
});
