import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { jobFileOf, jobText } from "./testing/index.js";

const check = (settings) =>
  jobFileOf(jobText({ task: `template {\ndestination = "a"\n${settings}\n}` })).checkTemplates();

describe("the text of a job file's template", () => {
  for (const [settings, problem] of [
    ['data = "a\\n{{ if }}"', "web.hcl:8:1: In data, at line 2"],
    ['data = "{{ evn 1 }}"', 'Did you mean "env"?'],
    ['data = "{{ [[ if ]]"\nleft_delimiter = "[["\nright_delimiter = "]]"', "line 1, column 10"],
  ])
    it(`is refused with ${problem}`, async () => {
      expect((await rejection(check(settings))).message).to.include(problem);
    });
});
