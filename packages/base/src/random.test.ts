import { expect } from "chai";
import { randomBelow, seededRandom, shuffled } from "./random.js";

describe("seeded randomness", () => {
  it("never changes its sequence, so that a seed that found a fault keeps finding it", () => {
    const random = seededRandom("drover");
    expect([random.float(), random.uuid(), shuffled(random, "abcdef").join("")]).to.eql([
      0.889369162498042,
      "5a209e5e-4b06-8126-d4f5-91b7f44de81a",
      "fcdabe",
    ]);
  });

  it("gives each seed a sequence of its own", () => {
    const firsts = Array.from({ length: 1000 }, (_, seed) => seededRandom(seed).uuid());
    expect(new Set(firsts).size).to.equal(1000);
    expect(seededRandom("7").uuid()).to.equal(firsts[7]);
  });

  it("picks numbers below a bound, and orders, about equally often", () => {
    const random = seededRandom(1);
    const draws = {
      "0,1,2,3,4,5": () => randomBelow(random, 6),
      "abc,acb,bac,bca,cab,cba": () => shuffled(random, "abc").join(""),
    };
    for (const [outcomes, draw] of Object.entries(draws)) {
      const counts = {};
      for (const outcome of Array.from({ length: 12_000 }, draw))
        counts[outcome] = (counts[outcome] ?? 0) + 1;
      expect(counts).to.have.keys(outcomes.split(","));
      for (const count of Object.values(counts)) expect(count).to.be.closeTo(2000, 150);
    }
  });
});
