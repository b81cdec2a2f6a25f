import { driverSubjects } from "../testing/driver-subjects.js";
import { describeContract } from "./contract.suite.js";

for (const subject of driverSubjects) describeContract(subject);
