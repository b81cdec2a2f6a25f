// Real sockets on loopback, asked by Node's own resolver or byte by byte. A list stands in for the catalogue.
import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { compareText, DroverError, seconds, seededRandom, silentLogger, systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import packets from "dns-packet";
import * as fc from "fast-check";
import { exchange } from "./exchange.js";
import { listenDns } from "./listener.js";
import { Zone } from "./zone.js";

const at = (Address, Port = 80, ...Tags) => ({ Address, Port, Tags });
const CATALOGUE = {
  "default/web": [at("10.0.0.1", 80, "Blue", "v1.2"), at("10.0.0.1", 81), at("10.0.0.2"), at("fd00::1", 443)],
  "default/old": [at("10.0.0.9")],
  "default/db": [at("db.example.com", 5432), at("not a name")],
  "default/service": [at("10.0.3.1")],
  "*/web": [at("10.0.4.1")],
  "prod/web": [at("10.0.1.1")],
  "Mixed/web": [at("10.0.2.1")],
  "default/many": Array.from({ length: 3000 }, (_, i) => at(`10.1.${i >> 8}.${i & 255}`)),
  "default/dozen": Array.from({ length: 8 }, (_, i) => at(`10.2.0.${i}`)),
};

async function find(namespace, service) {
  if (namespace === "secret") throw new DroverError("forbidden", "Permission denied");
  if (namespace === "away") throw new DroverError("unavailable", "No cluster leader.");
  return CATALOGUE[`${namespace}/${service}`] ?? [];
}

const zoneOf = (Domain) => new Zone({ find }, seededRandom(1), { Domain, TTL: seconds(5) });
const zone = zoneOf("drover");
const query = (name, type = "A", more = {}) =>
  packets.encode({ id: 7, questions: [{ name, type }], ...more });
const offering = (udpPayloadSize, ednsVersion = 0) => ({
  additionals: [{ type: "OPT", name: ".", udpPayloadSize, ednsVersion }],
});
const ask = async (bytes, transport = "udp", from = zone) =>
  packets.decode(await exchange(from, bytes, transport));
const addresses = async (name, type = "A") =>
  (await ask(query(name, type))).answers.map(({ data }) => data).sort(compareText);

describe("DNS", () => {
  describe("names", () => {
    for (const [name, expected] of Object.entries({
      "web.service.drover": ["10.0.0.1", "10.0.0.2"],
      "wEb.SeRvIcE.DROVER": ["10.0.0.1", "10.0.0.2"],
      "web.service.default.drover": ["10.0.0.1", "10.0.0.2"],
      "blue.web.service.drover": ["10.0.0.1"],
      "v1.2.web.service.drover": ["10.0.0.1"],
      "_web._blue.service.drover": ["10.0.0.1"],
      "_web._tcp.service.prod.drover": ["10.0.1.1"],
      "web.service.pRoD.drover": ["10.0.1.1"],
      "web.service.Mixed.drover": ["10.0.2.1"],
      "service.service.drover": ["10.0.3.1"],
      "0a000002.addr.drover": ["10.0.0.2"],
    }))
      it(`finds ${name}`, async () => expect(await addresses(name)).to.eql(expected));

    it("takes any domain, however it is written", async () => {
      const { answers } = await ask(query("old.service.dc.consul"), "udp", zoneOf(".DC.consul."));
      expect(answers).to.eql([
        { name: "old.service.dc.consul", type: "A", class: "IN", flush: false, ttl: 5, data: "10.0.0.9" },
      ]);
    });

    it("tells a missing name from a missing type, and says how long to remember either", async () => {
      const outcome = async (name, type) => {
        const { rcode, answers, authorities, flag_aa } = await ask(query(name, type));
        return [rcode, answers.length, authorities[0].data.minimum, flag_aa];
      };
      for (const name of [
        "none.service.drover",
        "red.web.service.drover",
        "web.prod.drover",
        "web.service.*.drover",
        "xyz.addr.drover",
      ])
        expect(await outcome(name, "A"), name).to.eql(["NXDOMAIN", 0, 5, true]);
      for (const name of [
        "old.service.drover",
        "service.drover",
        "service.prod.drover",
        "prod.drover",
        "_tcp.service.drover",
        "drover",
      ])
        expect(await outcome(name, "AAAA"), name).to.eql(["NOERROR", 0, 5, true]);
    });

    it("gives an instance that has a host's name as an alias, and leaves out one that has neither", async () => {
      const { answers } = await ask(query("db.service.drover"));
      expect(answers.map(({ type, data }) => [type, data])).to.eql([["CNAME", "db.example.com"]]);
      expect((await addresses("db.service.drover", "SRV")).map(({ target }) => target)).to.eql([
        "db.example.com",
      ]);
    });

    it("varies which instance comes first", async () => {
      const firsts = new Set();
      for (let i = 0; i < 20; i++) firsts.add((await ask(query("web.service.drover"))).answers[0].data);
      expect(firsts.size).to.equal(2);
    });

    it("draws for a short answer from all the instances, and no more than it needs", async () => {
      const random = seededRandom(1);
      let draws = 0;
      const counted = { ...random, float: () => (draws++, random.float()) };
      const from = new Zone({ find }, counted, { Domain: "drover", TTL: seconds(0) });
      const seen = new Set();
      for (let i = 0; i < 20; i++)
        for (const { data } of (await ask(query("many.service.drover", "SRV"), "udp", from)).answers)
          seen.add(data.target.slice(0, 6));
      expect(seen.size).to.equal(12);
      expect(draws).to.be.within(20, 20 * 30);
    });

    it("refuses what its token may not see, and fails rather than deny what it cannot know", async () => {
      expect((await ask(query("web.service.secret.drover"))).rcode).to.equal("REFUSED");
      expect((await ask(query("web.service.away.drover"))).rcode).to.equal("SERVFAIL");
    });
  });

  describe("messages", () => {
    it("is never an open resolver", async () => {
      const flags = packets.RECURSION_DESIRED;
      for (const [name, type] of [
        ["example.com"],
        ["notdrover"],
        ["drover.com"],
        [".", "NS"],
        ["1.0.0.10.in-addr.arpa", "PTR"],
        ["drover", "AXFR"],
      ]) {
        const sent = query(name, type, { flags });
        const bytes = await exchange(zone, sent, "udp");
        expect(packets.decode(bytes), name).to.include({
          rcode: "REFUSED",
          flag_ra: false,
          flag_aa: false,
          flag_rd: true,
        });
        expect(bytes.length).to.equal(sent.length);
      }
    });

    it("fills a datagram no further than was offered, and never past 1232 bytes", async () => {
      for (const [more, most] of [
        [{}, 512],
        [offering(100), 512],
        [offering(900), 900],
        [offering(65_000), 1232],
      ]) {
        const bytes = await exchange(zone, query("many.service.drover", "A", more), "udp");
        expect(bytes.length).to.be.within(most - 40, most);
        expect(packets.decode(bytes).flag_tc).to.equal(true);
      }
      expect((await exchange(zone, query("many.service.drover", "SRV"), "tcp")).length).to.be.within(
        65_000,
        65_535,
      );
    });

    it("drops targets' addresses before any SRV record", async () => {
      const { answers, additionals, flag_tc } = await ask(
        query("dozen.service.drover", "SRV", offering(600)),
      );
      expect([answers.length, additionals.map(({ type }) => type), flag_tc]).to.eql([8, ["A", "OPT"], false]);
    });

    it("says what it does not understand, and never answers an answer", async () => {
      const two = packets.encode({
        questions: [
          { name: "a", type: "A" },
          { name: "b", type: "A" },
        ],
      });
      expect((await ask(two)).rcode).to.equal("FORMERR");
      expect((await ask(query("web.service.drover").subarray(0, 20))).rcode).to.equal("FORMERR");
      expect((await ask(query("drover", "SOA", { flags: 5 << 11 }))).rcode).to.equal("NOTIMP");
      expect((await ask(query("drover", "A", offering(512, 1)))).additionals[0].extendedRcode).to.equal(1);
      expect(await exchange(zone, query("web.service.drover", "A", { type: "response" }), "udp")).to.equal(
        undefined,
      );
    });

    it("gives a sound response or none, whichever bytes of a query are damaged", () =>
      fc.assert(
        fc.asyncProperty(fc.array(fc.tuple(fc.nat(50), fc.nat(255)), { maxLength: 4 }), async (damage) => {
          const bytes = query("blue.web.service.drover", "SRV", offering(1232));
          for (const [i, byte] of damage) bytes[i] = byte;
          const response = await exchange(zone, bytes, "udp");
          return !response || packets.decode(response).id === bytes.readUInt16BE(0);
        }),
        { numRuns: 2000 },
      ));
  });

  describe("on its sockets", () => {
    const world = { clock: systemClock, log: silentLogger };
    const respond = (bytes, transport) => exchange(zone, bytes, transport);
    const resolver = new Resolver();
    let port, close;

    before(async () => {
      // The system picks a port for TCP, which may be in use for UDP.
      while (!close) {
        const probe = createServer().listen(0, "127.0.0.1");
        await once(probe, "listening");
        ({ port } = probe.address());
        await once(probe.close(), "close");
        close = await listenDns(world, `127.0.0.1:${port}`, respond).catch(
          ({ code }) => void expect(code).to.equal("conflict"),
        );
      }
      resolver.setServers([`127.0.0.1:${port}`]);
    });
    after(() => close());

    it("answers A, AAAA and SRV, and the names of the targets", async () => {
      expect(await resolver.resolve4("web.service.drover")).to.have.members(["10.0.0.1", "10.0.0.2"]);
      const records = await resolver.resolveSrv("web.service.drover");
      expect(records.map((one) => one.port)).to.have.members([80, 81, 80, 443]);
      expect(await resolver.resolve6(records.find((one) => one.port === 443).name)).to.eql(["fd00::1"]);
    });

    it("leads a resolver to TCP for a long answer", async () => {
      expect(await resolver.resolveSrv("many.service.drover")).to.have.length.above(1000);
    });

    it("answers every query on a connection, however they are cut up, after the peer has finished", async () => {
      const framed = (name) => packets.streamEncode({ questions: [{ name, type: "A" }] });
      const sent = Buffer.concat([framed("old.service.drover"), framed("web.service.prod.drover")]);
      const socket = connect({ port, host: "127.0.0.1", noDelay: true });
      for (const byte of sent) await new Promise((resolve) => socket.write(Uint8Array.of(byte), resolve));
      const received = await buffer(socket.end());
      const messages = [received, received.subarray(2 + received.readUInt16BE(0))].map((one) =>
        packets.streamDecode(one),
      );
      expect(messages.map(({ answers }) => answers[0].data)).to.eql(["10.0.0.9", "10.0.1.1"]);
    });

    it("goes on after a datagram that is no query", async () => {
      const socket = createSocket("udp4");
      for (const bytes of [Buffer.alloc(0), Buffer.from("hello"), query("old.service.drover")])
        socket.send(bytes, port, "127.0.0.1");
      const [response] = await once(socket, "message");
      socket.close();
      expect(packets.decode(response).answers[0].data).to.equal("10.0.0.9");
    });

    it("says which setting to change if its port is taken", async () => {
      expect(await rejection(listenDns(world, `127.0.0.1:${port}`, respond))).to.include({
        hint: "Stop what is using it, or choose another in the dns block.",
      });
    });
  });
});
