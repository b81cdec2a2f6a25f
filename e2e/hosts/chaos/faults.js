// What strikes the fleet. Faults overlap, so at times no majority is left.
import { setTimeout as sleep } from "node:timers/promises";
import { randomBelow, shuffled } from "@drover/base";

/** Each fault lasts one of these. The longest is enough for a node to be marked down. */
const LASTS_MS = [300, 1500, 4000, 12_000];
const LULLS_MS = [500, 2000, 5000, 8000];

/** Each takes its victim, and gives what undoes it. `ends` says that the victim's process may not survive. */
const FAULTS = {
  kill: { ends: true, strike: (victim) => victim.kill().then(() => () => {}) },
  stop: { ends: true, strike: (victim) => victim.stop().then(() => () => {}) },
  pause: {
    strike(victim) {
      victim.signal("SIGSTOP");
      return () => victim.signal("SIGCONT");
    },
  },
  isolate: { strike: (victim, storm) => storm.sever(victim, storm.fleet.members, { isMutual: true }) },
  "cut off from some": {
    strike: (victim, storm) => storm.sever(victim, storm.some(storm.fleet.servers), { isMutual: true }),
  },
  deafen: { strike: (victim, storm) => storm.sever(victim, storm.fleet.members, { isMutual: false }) },
  "fill the disk of": {
    ends: true,
    strike: ({ host }) => host.fillDisk().then(() => () => host.freeDisk()),
  },
};

export class Storm {
  tally = {};
  /** Of agents that were found dead with no fault to excuse it, or that would not start again. */
  surprises = [];
  #random;
  #veterans;
  #say;
  #struck = new Set();
  /** Each is `[the one that drops, the one whose packets it drops]`. */
  #cuts = new Set();

  constructor(fleet, { random, veterans, say }) {
    this.fleet = fleet;
    this.#random = random;
    this.#veterans = veterans;
    this.#say = say;
  }

  /** Resolves once the signal has aborted and all is mended. */
  async rage(signal) {
    const underWay = [];
    while (!signal.aborted) {
      const [name, lastsMs, lullMs] = [Object.keys(FAULTS), LASTS_MS, LULLS_MS].map((all) => this.#pick(all));
      for (const victim of await this.#victims())
        if (!this.#struck.has(victim) && !(FAULTS[name].ends && this.#veterans.includes(victim)))
          underWay.push(this.#strike(name, victim, lastsMs));
      await sleep(lullMs, undefined, { signal }).catch(() => {});
    }
    await Promise.all(underWay);
    for (const member of this.fleet.members) await this.#expectAlive(member);
  }

  some(members) {
    return shuffled(this.#random, members, 2);
  }

  sever(victim, others, { isMutual }) {
    const cuts = others
      .filter((other) => other !== victim)
      .flatMap((other) => [[victim, other], ...(isMutual ? [[other, victim]] : [])]);
    const enforce = () => {
      for (const member of new Set(cuts.map(([dropper]) => dropper)))
        member.host.ignore(
          [...this.#cuts].flatMap(([dropper, other]) => (dropper === member ? other.host : [])),
        );
    };
    for (const cut of cuts) this.#cuts.add(cut);
    enforce();
    return () => {
      for (const cut of cuts) this.#cuts.delete(cut);
      enforce();
    };
  }

  #pick(choices) {
    return choices[randomBelow(this.#random, choices.length)];
  }

  /** It draws the same from the seed whoever leads. */
  async #victims() {
    const { servers, clients } = this.fleet;
    const [two, one, client] = [this.some(servers), this.#pick(servers), this.#pick(clients)];
    const choice = this.#pick(["leader", "leader", [one], two, [client], [client], [one, client]]);
    if (choice !== "leader") return choice;
    const asking = { signal: AbortSignal.timeout(500) };
    const address = await Promise.any(
      servers.map(async (server) => (await server.fetch("/v1/status/leader", asking)).json()),
    ).catch(() => "");
    return [servers.find(({ host }) => address === `${host.address}:4647`) ?? one];
  }

  async #strike(name, victim, lastsMs) {
    this.#struck.add(victim);
    this.tally[name] = (this.tally[name] ?? 0) + 1;
    this.#say(`${name} ${victim.name}, for ${lastsMs / 1000} s`);
    await this.#expectAlive(victim);
    try {
      const mend = await FAULTS[name].strike(victim, this);
      await sleep(lastsMs);
      await mend();
      if (FAULTS[name].ends) await this.#revive(victim);
    } catch ({ message }) {
      this.surprises.push(message);
    }
    this.#struck.delete(victim);
  }

  /** As a supervisor would. One whose disk was full may be on its way out still. */
  async #revive(victim) {
    await victim.start();
    await sleep(1000);
    await victim.start();
  }

  async #expectAlive(member) {
    if (member.isRunning) return;
    this.surprises.push(`${member.name} ended by itself:\n${member.output.slice(-1000)}`);
    await member.start();
  }
}
