// From the bytes of a query to those of its response.
import packets, { type Answer, type DecodedPacket, type OptAnswer, type Packet } from "dns-packet";
import type { Findings, Zone } from "./zone.js";

const HEADER_BYTES = 12;
/** Besides its name. */
const LEAST_RECORD_BYTES = 16;
const PLAIN_DATAGRAM_BYTES = 512;
/** It needs no fragments on any network, and makes a poor amplifier. */
const LARGEST_DATAGRAM_BYTES = 1232;
const LARGEST_MESSAGE_BYTES = 65_535;

const CODES = { NOERROR: 0, FORMERR: 1, SERVFAIL: 2, NXDOMAIN: 3, NOTIMP: 4, REFUSED: 5, BADVERS: 16 };
const IS_RESPONSE = 1 << 15;
const OPCODE = 0xf << 11;

export type Transport = "udp" | "tcp";

/** Undefined for what is not a query: two servers that answered each other's answers would never stop. */
export async function exchange(
  zone: Pick<Zone, "look">,
  bytes: Buffer,
  transport: Transport,
): Promise<Buffer | undefined> {
  if (bytes.length < HEADER_BYTES || bytes.readUInt16BE(2) & IS_RESPONSE) return undefined;
  const id = bytes.readUInt16BE(0);
  const echoed = bytes.readUInt16BE(2) & (OPCODE | packets.RECURSION_DESIRED);
  const header = (code: keyof typeof CODES, flags = 0): Packet => ({
    type: "response",
    id,
    flags: echoed | flags | (CODES[code] & 0xf),
  });
  if (echoed & OPCODE) return packets.encode(header("NOTIMP"));

  const { questions = [], additionals = [] } = decode(bytes) ?? {};
  const [question] = questions;
  if (!question) return packets.encode(header("FORMERR"));
  const offer = additionals.find((one) => one.type === "OPT");
  if (offer?.ednsVersion)
    return packets.encode({ ...header("BADVERS"), questions, additionals: [extensions(CODES.BADVERS)] });

  const datagramBytes = Math.min(
    Math.max(offer?.udpPayloadSize ?? 0, PLAIN_DATAGRAM_BYTES),
    LARGEST_DATAGRAM_BYTES,
  );
  const mostBytes = transport === "udp" ? datagramBytes : LARGEST_MESSAGE_BYTES;
  const findings = await zone.look(
    question,
    Math.ceil(mostBytes / (question.name.length + LEAST_RECORD_BYTES)),
  );
  const isAuthority = findings.outcome === "NOERROR" || findings.outcome === "NXDOMAIN";
  const frame = {
    ...header(findings.outcome, isAuthority ? packets.AUTHORITATIVE_ANSWER : 0),
    questions,
    additionals: offer ? [extensions(0)] : [],
  };
  return packets.encode(filled(frame, findings, mostBytes));
}

/** Only a query with one question, which can be sent back just as it came. */
function decode(bytes: Buffer): DecodedPacket | undefined {
  // A header can claim any number of records.
  if (bytes.readUInt16BE(4) !== 1 || bytes.readUInt32BE(6) !== 0 || bytes.readUInt16BE(10) > 2)
    return undefined;
  try {
    const query = packets.decode(bytes);
    const again = packets.encode({ questions: query.questions }).subarray(HEADER_BYTES);
    return again.equals(bytes.subarray(HEADER_BYTES, HEADER_BYTES + again.length)) ? query : undefined;
  } catch {
    return undefined;
  }
}

function extensions(code: number): OptAnswer {
  const plain = { ednsVersion: 0, flags: 0, flag_do: false, options: [] };
  return {
    type: "OPT",
    name: ".",
    udpPayloadSize: LARGEST_DATAGRAM_BYTES,
    extendedRcode: code >> 4,
    ...plain,
  };
}

/** With as many records as fit. It is marked as cut short only if answers had to go. */
function filled(
  frame: Packet,
  { answers = [], authorities = [], additionals = [] }: Findings,
  mostBytes: number,
): Packet {
  let room = mostBytes - packets.encodingLength(frame);
  const fitting = (records: readonly Answer[]): Answer[] => {
    const end = records.findIndex(
      (one) => (room -= packets.encodingLength({ answers: [one] }) - HEADER_BYTES) < 0,
    );
    return records.slice(0, end < 0 ? undefined : end);
  };
  const kept = fitting(answers);
  return {
    ...frame,
    flags: (frame.flags ?? 0) | (kept.length < answers.length ? packets.TRUNCATED_RESPONSE : 0),
    answers: kept,
    authorities: fitting(authorities),
    additionals: [...fitting(additionals), ...(frame.additionals ?? [])],
  };
}
