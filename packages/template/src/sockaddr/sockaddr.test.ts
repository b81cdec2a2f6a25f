import { readFileSync } from "node:fs";
import { readNetworkDevices } from "@drover/base";
import { expect } from "chai";
import { TemplateError } from "../errors.js";
import { fillAddressTemplate } from "./index.js";

/** What Nomad 1.11.3's `sockaddr` gave in a network namespace with these interfaces. Null is an error. */
const { devices, results } = JSON.parse(
  readFileSync(new URL("./nomad-results.json", import.meta.url), "utf8"),
);

const fill = (expression) => fillAddressTemplate(`{{ ${expression} }}`, devices);
const addressesOf = (stage) => fill(`GetAllInterfaces | ${stage} | join "address" " "`);

describe("address templates", () => {
  it("give what Nomad gives", () => {
    const outcomeOf = (expression) => {
      try {
        return fill(expression);
      } catch (error) {
        if (error instanceof TemplateError) return null;
        throw error;
      }
    };
    expect(Object.keys(results)).to.have.length.above(150);
    expect(Object.fromEntries(Object.keys(results).map((one) => [one, outcomeOf(one)]))).to.eql(results);
  });

  it("exclude all of several networks, keep the order of equals, and know what is down", () => {
    expect(addressesOf('exclude "network" "0.0.0.0/1|128.0.0.0/1|fc00::/6"')).to.equal("::1 2600:1::3");
    expect(addressesOf('sort "-type" | limit 5')).to.equal("::1 fe80::5 2600:1::3 fd00:1::7 127.0.0.1");
    expect(addressesOf('sort "private,-address" | offset -2')).to.equal("8.1.2.3 2600:1::3");
    expect(addressesOf('include "flags" "down"')).to.equal("10.9.9.9");
  });

  it("say what could have been written", () => {
    expect(() => addressesOf('include "nmae" "eth0"')).to.throw("a selector must be one of address, name");
  });

  it("cannot run away, since they never pause", () => {
    expect(() => fill("range 1000 }}{{ GetPrivateIP }}{{ end")).to.throw("at most 20000 steps");
    expect(() => fill('GetInterfaceIP "a{1000}"')).to.throw("at most 256 instructions");
    expect(() => fill('GetAllInterfaces | join "name" (printf "%999d" 1)')).to.throw("at most 512 bytes");
  });

  it("find this machine's loopback", () => {
    const template = '{{ GetAllInterfaces | include "flags" "loopback" | sort "type" | attr "string" }}';
    expect(fillAddressTemplate(template, readNetworkDevices())).to.equal("127.0.0.1/8");
  });
});
