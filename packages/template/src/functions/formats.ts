// JSON, YAML, TOML and times.
import { readJson } from "../encodings/read-json.js";
import { readYaml } from "../encodings/read-yaml.js";
import { type JsonStyle, writeJson } from "../encodings/write-json.js";
import { writeToml } from "../encodings/write-toml.js";
import { writeYaml } from "../encodings/write-yaml.js";
import { Fault } from "../errors.js";
import {
  anything,
  fixed,
  type Functions,
  string,
  type TemplateFunction,
  variadic,
} from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { SECOND, unitsIn } from "../time/instant.js";
import { formatTime, RFC_3339 } from "../time/layouts.js";
import { now } from "../time/values.js";
import { trimSpace } from "../values/strings.js";
import { Mapping } from "../values/value.js";

export const formatFunctions: Functions<PassContext> = {
  // Empty text, which is what a first pass has, is an empty map.
  parseJSON: fixed([string], (text, { meter }) => (text === "" ? new Mapping() : readJson(text, meter))),
  parseYAML: fixed([string], (text, { meter }) => (text === "" ? new Mapping() : readYaml(text, meter))),

  toJSON: jsonWriter({}),
  toJSONPretty: jsonWriter({ pretty: true }),
  toUnescapedJSON: jsonWriter({ raw: true }),
  toUnescapedJSONPretty: jsonWriter({ pretty: true, raw: true }),
  toYAML: fixed([anything], function* (value, { meter }) {
    return yield* trimSpace(yield* writeYaml(value, meter), meter);
  }),
  toTOML: fixed([anything], function* (value, { meter }) {
    return yield* trimSpace(yield* writeToml(value, meter), meter);
  }),

  timestamp: variadic([], string, ([layout = RFC_3339, ...more], { pass, meter }) => {
    if (more.length > 0) throw new Fault("it takes at most one layout");
    const instant = now(pass.surroundings.clock);
    meter.spend(20 + layout.length);
    return layout === "unix" ? String(unitsIn(instant.unixNanos, SECOND)) : formatTime(instant, layout);
  }),
};

export function jsonWriter(style: JsonStyle): TemplateFunction {
  return fixed([anything], (value, { meter }) => writeJson(value, style, meter));
}
