import { expect } from "chai";
import { SharedConnections } from "./shared-connections.js";

describe("shared connections", () => {
  let open, shared;
  beforeEach(() => {
    open = [];
    const connect = (address) => open.push(address) && { close: () => open.splice(open.indexOf(address), 1) };
    shared = new SharedConnections({ connect });
  });

  it("are one for each address and 500 callers", () => {
    for (let i = 0; i < 501; i++) shared.connect("a");
    shared.connect("b");
    expect(open).to.eql(["a", "a", "b"]);
  });

  it("close with their last user, and are made anew for the next", () => {
    const [first, second] = [shared.connect("a"), shared.connect("a")];
    first.close();
    first.close();
    expect(open).to.eql(["a"]);
    second.close();
    expect(open).to.eql([]);
    shared.connect("a");
    expect(open).to.eql(["a"]);
  });
});
