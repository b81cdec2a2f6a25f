import { expect } from "chai";
import * as fc from "fast-check";
import { SortedKeys } from "./sorted-keys.js";
import { Table } from "./table.js";

describe("a table", () => {
  it("gives what a sorted list would, after any puts and deletes", () => {
    const row = fc.record({
      key: fc.string({ unit: fc.constantFrom("a", "b", "c"), maxLength: 3 }),
      tag: fc.constantFrom("", "x", "y"),
    });
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.boolean(), row), { size: "medium" }), (steps) => {
        const shape = { keyOf: ({ key }) => key, indexes: { tag: ({ tag }) => tag }, sorted: true };
        const table = new Table("rows", shape, { index: 1, reading: undefined, touched: [] });
        const model = new Map();
        for (const [isDelete, one] of steps) {
          if (isDelete && model.delete(one.key)) table.delete(one);
          else table.put(model.set(one.key, one).get(one.key));
        }
        const sorted = [...model.keys()].sort((a, b) => (a < b ? -1 : 1)).map((key) => model.get(key));
        expect([...table.scan()]).to.eql(sorted);
        expect([...table.scan("b", "bb")]).to.eql(
          sorted.filter(({ key }) => key.startsWith("b") && key >= "bb"),
        );
        expect([...table.scanBack("b", "bb")]).to.eql(
          sorted.filter(({ key }) => key.startsWith("b") && key <= "bb").reverse(),
        );
        expect(table.by("tag", "x")).to.eql(sorted.filter(({ tag }) => tag === "x"));
        expect(table.by("tag", "")).to.eql([]);
      }),
    );
  });

  it("walks its namespaces by age from any place, whatever order rows came and went in", () => {
    const table = new Table(
      "rows",
      { keyOf: ({ key }) => key, dated: true },
      { index: 1, reading: undefined, touched: [] },
    );
    const rowOf = (i) => ({ key: String((i * 1237) % 5000), Namespace: "abc"[i % 3], CreateIndex: i >> 3 });
    for (let i = 0; i < 5000; i++) table.put(rowOf(i < 2500 ? i : 2500 + ((i * 7) % 2500)));
    for (let i = 0; i < 5000; i++) if (i % 3 === 2 || (i > 1000 && i < 3000)) table.delete(rowOf(i));
    table.put({ ...rowOf(0), CreateIndex: 400 });
    const all = table
      .capture()
      .rows.sort((a, b) => a.CreateIndex - b.CreateIndex || (a.key < b.key ? -1 : 1));
    const keysOf = (rows) => [...rows].map(({ key }) => key).join();

    expect(table.namespaces).to.eql(["a", "b"]);
    expect(keysOf(table.byAge(["b"]))).to.equal(keysOf(all.filter(({ Namespace }) => Namespace === "b")));
    for (let at = 0; at < all.length; at += 97) {
      const from = { rank: all[at].CreateIndex, key: all[at].key };
      expect(keysOf(table.byAge(["a", "b"], { from }))).to.equal(keysOf(all.slice(at)));
      expect(keysOf(table.byAge(["a", "b"], { from, reverse: true }))).to.equal(
        keysOf(all.slice(0, at + 1).reverse()),
      );
    }
  });

  it("keeps thousands of keys in order across chunks", () => {
    const keys = new SortedKeys();
    const name = (i) => String(i).padStart(4, "0");
    for (let i = 0; i < 5000; i++) keys.add(name((i * 1237) % 5000));
    for (let i = 1000; i < 4000; i++) keys.delete(name(i));
    const expected = Array.from({ length: 5000 }, (_, i) => name(i)).filter(
      (key) => key < "1000" || key >= "4000",
    );
    expect([...keys.from("")]).to.eql(expected);
    expect([...keys.from("2000")]).to.eql(expected.slice(1000));
    expect([...keys.from("9")]).to.eql([]);
  });
});
