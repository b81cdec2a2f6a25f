import { driverSubjects } from "../testing/driver-subjects.js";
import { describeContract } from "./contract.test.js";

for (const subject of driverSubjects) describeContract(subject);
