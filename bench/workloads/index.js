import { boot } from "./boot.js";
import { failover } from "./failover.js";
import { pages } from "./pages.js";
import { placement } from "./place.js";
import { raft } from "./raft.js";
import { reading } from "./read.js";
import { registration } from "./register.js";
import { scale } from "./scale.js";
import { starting } from "./start.js";

const named = (workload, runs, rival) =>
  Object.entries(runs).map(([name, run]) => [`${workload}.${name}`, { run, rival }]);

/** Each takes a trial, and gives its figures by name. It throws if any result is wrong. */
export const cases = Object.fromEntries([
  ...named("register", registration, "nomad"),
  ...named("place", placement, "nomad"),
  ...named("read", reading, "nomad"),
  ...named("start", starting, "nomad"),
  ...named("failover", failover, "nomad"),
  ...named("boot", boot, "nomad"),
  ...named("raft", raft, "etcd"),
  ...named("scale", scale),
  ...named("pages", pages),
]);
