import { seededRandom, systemClock } from "@drover/base";
import { expect } from "chai";
import { presenterOf } from "./present.js";

const presenter = (text) => presenterOf(text, { clock: systemClock, random: seededRandom(1) }, {});

describe("a template for a command's result", () => {
  it("reads its fields, with whole numbers as ints and with Sprig's functions", async () => {
    const rows = [
      { Name: "é", Port: 20_000_000, Tags: ["a", "b"], Share: 0.5, None: null },
      { Name: "low", Port: 1 },
    ];
    const text =
      '{{range .}}{{if gt .Port 80}}{{sprig_upper .Name}} {{.Port}} {{sprig_join "+" .Tags}} {{.Share}} {{not .None}}{{end}}{{end}}';
    expect(await presenter(text)(rows)).to.equal("É 20000000 a+b 0.5 true");
  });

  it("gives what Nomad's CLI does for a slice of an ID, a missing entry of Meta, and a time", async () => {
    const text = '{{slice .ID 0 8}} [{{index .Meta "x"}}] {{eq (index .Meta "x") ""}} {{.CreateTime}}';
    expect(await presenter(text)({ ID: "2e89ce69-14f4", Meta: {}, CreateTime: 1.798695507918e18 })).to.equal(
      "2e89ce69 [] true 1798695507918000000",
    );
  });

  it("is refused before there is a result", () => {
    expect(() => presenter("{{ nomadVar }}")).to.throw('line 1, column 4: function "nomadVar" not defined');
  });
});
