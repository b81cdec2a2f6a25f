// The generated codecs import protobufjs through this file, so that 64-bit fields decode to numbers.
import protobuf from "protobufjs/minimal.js";

Object.assign(protobuf.util, { Long: undefined });
protobuf.configure();

export type { Reader, Writer } from "protobufjs/minimal.js";
export default protobuf;
