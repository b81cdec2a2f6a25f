import { survivesFailover } from "./support/failover-suite.js";

describe("three servers and two clients", () => {
  survivesFailover();
});
