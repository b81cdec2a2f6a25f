// Nomad gives these functions only to its CLI's `-t`. The texts are what that printed, in version 1.11.3.
import { systemClock } from "@drover/base";
import { expect } from "chai";
import { textOf } from "../testing/index.js";

const clock = { ...systemClock, now: () => 1_709_192_045.157e9 };

describe("Sprig's functions that vary", () => {
  it("write a time, or else now", async () => {
    const source = `{{ sprig_now }}|{{ sprig_date "2006-01-02 15:04:05 MST" 1709192045 }}|{{ sprig_htmlDate (sprig_int64 -1) }}|
      {{- sprig_date "15:04 -0700" (sprig_toDate "15:04 -0700" "10:00 +0200") }}|{{ sprig_date "2006" "x" }}`;
    expect(await textOf(source, { clock })).to.equal(
      "2024-02-29 07:34:05.157 +0000 UTC|2024-02-29 07:34:05 UTC|1969-12-31|08:00 +0000|2024",
    );
  });

  it("know a zone's offsets in winter and summer", async () => {
    const source = `{{ range sprig_list "Europe/Berlin" "America/St_Johns" "Europe/London" "Local" "No/Where" }}
      {{- sprig_dateInZone "15:04 Z07:00" 1709192045 . }} {{ sprig_date_in_zone "15:04" 1720000000 . }};{{ end }}
      {{- sprig_htmlDateInZone 1709192045 "Pacific/Honolulu" }}`;
    expect(await textOf(source)).to.equal(
      "08:34 +01:00 11:46;04:04 -03:30 07:16;07:34 Z 10:46;07:34 Z 09:46;07:34 Z 09:46;2024-02-28",
    );
  });

  it("move a time, but not by what is no duration", async () => {
    const source = `{{ $t := sprig_toDate "2006" "2020" }}{{ sprig_dateModify "-1.5h" $t }} {{ (sprig_date_modify "1d" $t).Unix }}`;
    expect(await textOf(source)).to.equal("2019-12-31 22:30:00 +0000 UTC 1577836800");
  });

  it("see the task's variables, and none of the agent's", async () => {
    const source = `{{ sprig_env "COLOUR" }}|{{ sprig_env "PATH" }}|{{ sprig_expandenv "$COLOUR.\${COLOUR}x $COLOURx $PATH|$1a $$ $ a$ \${} $é" }}`;
    expect(process.env).to.have.property("PATH");
    expect(await textOf(source)).to.equal("grün||grün.grünx  |a  $ a$  $é");
  });

  it("draw each character of an alphabet, and no other", async () => {
    const alphabets = {
      Alpha: [/^[A-Za-z]+$/, 52],
      AlphaNum: [/^[A-Za-z\d]+$/, 62],
      Numeric: [/^\d+$/, 10],
      Ascii: [/^[ -~]+$/, 95],
    };
    for (const [name, [pattern, size]] of Object.entries(alphabets)) {
      const text = await textOf(`{{ sprig_rand${name} 5000 }}`);
      expect(text).to.match(pattern).and.have.length(5000);
      expect(new Set(text).size).to.equal(size);
    }
    expect(await textOf("{{ sprig_randBytes 4 }} {{ sprig_uuidv4 }}")).to.match(/^[\w+/]{6}== [\da-f-]{36}$/);
  });

  it("favour no character", async () => {
    const random = { bytes: (length) => Uint8Array.from({ length }, (_, index) => index) };
    expect(await textOf("{{ sprig_randNumeric 500 }}", { random })).to.equal("0123456789".repeat(50));
  });
});
