import type { Random } from "@drover/base";
import type * as Bcrypt from "bcryptjs";
import type { HclFunction } from "../evaluation/scope.js";
import { FatalFault, Fault } from "../fault.js";
import { MAX_BCRYPT_COST } from "../limits.js";
import { asInteger, asString } from "../values/coerce.js";
import { variadic } from "./define.js";
import { loadLibrary } from "./library-loader.js";

const [LEAST_COST, USUAL_COST] = [4, 10];
const LONGEST_PASSWORD_BYTES = 72;
const SALT_BYTES = 16;

export function bcryptFunction(random: Random): HclFunction {
  let rounds = 0;
  return variadic([asString], { each: asInteger, max: 1 }, ([given = USUAL_COST], password) => {
    if (Buffer.byteLength(password) > LONGEST_PASSWORD_BYTES)
      throw new Fault(`bcrypt takes at most ${LONGEST_PASSWORD_BYTES} bytes.`);
    const cost = given < LEAST_COST ? USUAL_COST : given;
    if ((rounds += 2 ** cost) > 2 ** MAX_BCRYPT_COST)
      throw new FatalFault(`A file's hashes can take at most as long as one of cost ${MAX_BCRYPT_COST}.`);
    const { encodeBase64, hashSync } = loadLibrary("bcryptjs") as typeof Bcrypt;
    const salt = encodeBase64(random.bytes(SALT_BYTES), SALT_BYTES);
    return hashSync(password, `$2a$${String(cost).padStart(2, "0")}$${salt}`);
  });
}
