// What a download may use of the agent's environment. Any job can have one made, so this holds none of the agent's
// credentials unless `set_environment_variables` lends them.
import { devNull } from "node:os";
import type { Dictionary } from "@drover/base";

const OF_THE_MACHINE = /^(PATH|HOME|HOST_SYS|SSL_CERT_(FILE|DIR)|(HTTPS?|ALL|NO)_PROXY)$/i;
/** These say where AWS is, and not who asks. */
const OF_AWS_ADDRESSES = /^AWS_((DEFAULT_)?REGION|ENV_URL|EC2_METADATA_\w+|\w*ENDPOINT\w*)$/;
const NO_PROFILES = { AWS_CONFIG_FILE: devNull, AWS_SHARED_CREDENTIALS_FILE: devNull };

/** `lent` names more variables, between commas. Naming HOME lends the profiles in its `.aws`. */
export function downloadEnvironment(env: Dictionary<string>, lent = ""): Dictionary<string> {
  const names = lent.split(",").map((name) => name.trim());
  const inherited = Object.entries(env).filter(
    ([name]) => OF_THE_MACHINE.test(name) || OF_AWS_ADDRESSES.test(name) || names.includes(name),
  );
  return { ...(!names.includes("HOME") && NO_PROFILES), ...Object.fromEntries(inherited) };
}
