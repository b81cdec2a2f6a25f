import { expect } from "chai";
import {
  accepted,
  block,
  bool,
  duration,
  int,
  many,
  obsolete,
  one,
  overlay,
  parser,
  spellOut,
  string,
  stringMap,
  strings,
  unsupported,
} from "./index.js";

const Shelf = block("shelf", {
  Name: string().label(),
  Slots: int({ min: 0, max: 9 }).default(3),
  Tags: strings(),
});
const Shop = block("shop", {
  Owner: string(),
  OpenFor: duration().optional(),
  Staff: strings().accumulates(),
  Notes: stringMap(),
  Counter: one(block("counter", { Tills: int(), Lit: bool() })),
  Shelves: many(Shelf),
  Alarm: bool().refused().because("It has no siren."),
  Tidy: bool().ignored().unless(true),
  Visits: int().serverOwned(),
  Cellar: unsupported(),
  Fax: obsolete(),
});
const parse = parser(Shop);
const said = (findings) => findings.map(({ description }) => description);

describe("the schema kit", () => {
  it("takes keys in any case, and numbers, switches and durations in quotes", () => {
    expect(parse({ OWNER: 7, openfor: "1m", counter: { tills: " 2", lit: "True" } }).record).to.deep.include({
      Owner: "7",
      OpenFor: 60e9,
      Counter: { Tills: 2, Lit: true },
    });
  });

  it("tells unset from zero where a field has a default or is optional", () => {
    const { OpenFor, Shelves } = parse({
      OpenFor: 0,
      Shelves: [
        { Name: "a", Slots: 0 },
        { Name: "b", Slots: null },
      ],
    }).record;
    expect([OpenFor, ...Shelves.map(({ Slots }) => Slots)]).to.eql([0, 0, 3]);
    expect(parse({}).record.OpenFor).to.equal(null);
  });

  it("refuses an unknown key only if it says something", () => {
    expect(parse({ Newer: null, Later: [], Other: 0 }).problems).to.eql([]);
    expect(said(parse({ Onwer: "a" }).problems)).to.eql(['There is no field "Onwer". Did you mean "Owner"?']);
  });

  it("says where each problem is", () => {
    expect(() =>
      accepted("The shop", parse({ Shelves: [{ Name: "a", Slots: 10 }, { Tags: "x" }] })),
    ).to.throw(
      'The shop is invalid:\n  * shelf "a": slots must be between [0, 9], not 10.\n  * shelf #2: tags must be a list, not "x".',
    );
    expect(said(parse({ Shelves: [{ Name: "a" }, { Name: "a" }] }).problems)).to.eql([
      'shelf "a": There is more than one shelf named "a".',
    ]);
  });

  it("refuses or warns of what it would not act on", () => {
    const { problems, warnings } = parse({ Alarm: true, Cellar: { Deep: 1 }, Tidy: false, Fax: "555" });
    expect(said(problems)).to.eql([
      "alarm is not supported by this version of drover. It has no siren.",
      "cellar is not supported by this version of drover.",
    ]);
    expect(said(warnings)).to.eql([
      "tidy other than true has no effect in drover.",
      "fax has no effect in drover.",
    ]);
  });

  it("says nothing of such fields when they ask for what happens anyway", () => {
    const { record, problems, warnings } = parse({
      Alarm: false,
      Cellar: [],
      Tidy: true,
      Fax: "",
      Visits: 8,
    });
    expect([...problems, ...warnings]).to.eql([]);
    expect(record).to.include({ Visits: 0 }).and.not.have.any.keys("Cellar", "Fax");
  });

  it("lays one record over another", () => {
    const under = {
      Owner: "a",
      Staff: ["a"],
      Notes: { x: "1", y: "1" },
      Counter: { Tills: 2, Lit: true },
      Shelves: [{ Name: "a", Slots: 1, Tags: ["old"] }, { Name: "b" }],
    };
    const over = {
      Owner: null,
      Staff: ["b"],
      Notes: { y: "2" },
      Counter: { Lit: false },
      Shelves: [{ Name: "c" }, { Name: "a", Tags: ["new"] }],
    };
    expect(overlay(Shop, under, over)).to.eql({
      Owner: "a",
      Staff: ["a", "b"],
      Notes: { x: "1", y: "2" },
      Counter: { Tills: 2, Lit: false },
      Shelves: [{ Name: "a", Slots: 1, Tags: ["new"] }, { Name: "b" }, { Name: "c" }],
    });
  });

  it("spells out unset fields without giving them their defaults", () => {
    expect(spellOut(Shelf, {})).to.eql({ Name: "", Slots: null, Tags: null });
  });
});
