import { expect } from "chai";
import { userCheck } from "./user-rules.js";

describe("the users that a task may not ask for", () => {
  it("are root, however it is written, for exec alone by default", () => {
    const check = userCheck({});
    for (const user of ["root", "0", "00", "root:staff"])
      expect(() => check("exec", user)).to.throw("disallowed");
    for (const [driver, user] of [
      ["exec", ""],
      ["exec", "nobody"],
      ["exec", "10"],
      ["raw_exec", "root"],
    ])
      expect(() => check(driver, user)).to.not.throw();
  });

  it("are replaced by the client's options", () => {
    const check = userCheck({ "user.denylist": "backup, www", "user.checked_drivers": "docker" });
    expect(() => check("docker", "www")).to.throw('running as user "www" is disallowed');
    expect(() => [check("docker", "root"), check("exec", "www")]).to.not.throw();
    expect(() => userCheck({ "user.denylist": "" })("exec", "root")).to.not.throw();
  });
});
