import { expect } from "chai";
import { versionedPath } from "./secrets.js";

describe("a path in version 2 of the key-value store", () => {
  for (const [mount, path, endpoint, expected] of [
    ["kv/", "kv/db", "data", "kv/data/db"],
    ["kv/", "kv/data/db", "data", "kv/data/db"],
    ["kv/", "kv/database", "data", "kv/data/database"],
    ["kv/", "kv/metadata/db", "data", "kv/metadata/db"],
    ["team/kv/", "team/kv/kv/db", "data", "team/kv/data/kv/db"],
    ["kv/", "mykv/kv/db", "data", "mykv/kv/data/db"],
    ["kv/", "kv", "metadata", "kv/metadata/"],
    ["kv/", "kv/metadata", "metadata", "kv/metadata"],
    ["kv/", "kv/data/db", "metadata", "kv/metadata/data/db"],
  ])
    it(`${path} is ${expected} at the ${endpoint} endpoint`, () => {
      expect(versionedPath(mount, path, endpoint)).to.equal(expected);
    });
});
