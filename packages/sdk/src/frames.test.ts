import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { unframe } from "./frames.js";

const frame = (data, File = "a") => JSON.stringify({ File, Data: Buffer.from(data).toString("base64") });
const read = (...chunks) => text(unframe(Readable.from(chunks)));

describe("frames", () => {
  it("give the same bytes wherever the stream is cut", async () => {
    const stream = Buffer.from(
      `{}${frame("one", 'é}{"\\')}\n{}\n${frame("two")}{"FileEvent":"file deleted"}\n`,
    );
    for (let cut = 0; cut <= stream.length; cut++)
      expect(await read(stream.subarray(0, cut), stream.subarray(cut))).to.equal("onetwo");
  });

  it("do not pass off a part as the whole", async () => {
    expect((await rejection(read(Buffer.from(frame("one").slice(0, -1))))).code).to.equal("unavailable");
  });
});
