import { accepted, Job, parseJob, spellOut } from "@drover/model";
import { expect } from "chai";
import { jobFileOf, jobText } from "./testing/index.js";

describe("a service block in HCL", () => {
  const read = (header) => {
    const check = `type = "http"\npath = "/"\ninterval = "2s"\ntimeout = "1s"\nheader {\n${header}\n}`;
    const group = `service {\nport = 80\ncheck_restart { limit = 2 }\ncheck {\n${check}\n}\n}`;
    return jobFileOf(jobText({ group })).job;
  };
  const checkIn = (job) => job.TaskGroups[0].Services[0].Checks[0];

  it("takes a header as a list or as one text", () => {
    const { Header } = checkIn(read('Accept = ["a", "b"]\nX-Id = "c"'));
    expect(Header).to.eql({ Accept: ["a", "b"], "X-Id": ["c"] });
    expect(() => read("Accept { a = 1 }")).to.throw("header holds only text values");
  });

  it("means the same once it has been printed as Nomad would", () => {
    const written = read('A = ["b"]');
    const [direct, printed] = [written, spellOut(Job, written)].map((job) =>
      accepted("The job", parseJob(job)),
    );
    expect(printed).to.eql(direct);
    expect(checkIn(printed).CheckRestart).to.eql({ Limit: 2, Grace: 1e9, IgnoreWarnings: false });
  });
});
