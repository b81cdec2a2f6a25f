import { expect } from "chai";
import { properties, tableOf } from "./layout.js";
import { bold, printable, render, styled } from "./text.js";

describe("layout", () => {
  it("aligns columns, marks empty cells and leaves out columns that are off", () => {
    const items = [
      { id: "a", note: "" },
      { id: "longer", note: "x" },
    ];
    expect(tableOf(items, [["ID", ({ id }) => id], false, ["Note", ({ note }) => note]])).to.eql([
      "ID      Note",
      "a       <none>",
      "longer  x",
    ]);
  });

  it("keeps a value to its own cell", () => {
    expect(
      properties([
        ["Name", "a\nStatus = ok\t\x1b[2J"],
        ["Drain", false],
      ]),
    ).to.eql(["Name  = a\\nStatus = ok\\t\\u001b[2J", "Drain = false"]);
  });

  it("escapes what a terminal would obey, even inside a style", () => {
    expect(render(bold("\r\x07\x7f\x9b\u202e"), true)).to.equal(
      "\x1b[1m\\u000d\\u0007\\u007f\\u009b\\u202e\x1b[0m",
    );
    expect(printable("café 日本 👩‍💻")).to.equal("café 日本 👩‍💻");
  });

  it("leaves JSON meaning the same", () => {
    const text = "\x9b\u2028\\\n\x7f";
    expect(JSON.parse(printable(JSON.stringify(text)))).to.equal(text);
  });

  it("carries an outer style past an inner one", () => {
    expect(render(bold(styled("red", "a"), "b"), true)).to.equal("\x1b[1;31ma\x1b[0m\x1b[1mb\x1b[0m");
  });
});
