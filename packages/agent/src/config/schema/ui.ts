import { quote } from "@drover/base";
import { about, block, bool, type Field, type Infer, one, string, strings } from "@drover/model";

const sources = (...usual: string[]): Field<readonly string[], readonly string[]> =>
  strings().default(usual).zeroMeansUnset();

const Policy = block("content_security_policy", {
  DefaultSrc: sources("'none'"),
  ScriptSrc: sources("'self'"),
  StyleSrc: sources("'self'"),
  ImgSrc: sources("'self'"),
  ConnectSrc: sources("'self'"),
  FormAction: sources("'none'"),
  FrameAncestors: sources("'none'"),
}).check(function* (policy) {
  for (const [key, list] of Object.entries(policy))
    for (const source of list.filter((text) => !/^[!-~]+$/.test(text) || /[;,]/.test(text)))
      yield about(key, `${quote(source)} is not one source. Give each as an item of the list.`);
});

const Label = block("label", { Text: string(), BackgroundColor: string(), TextColor: string() });

const linkTo = (name: string): Field<{ BaseUIURL?: string | null }, { readonly BaseUIURL: string }> =>
  one(
    block(name, { BaseUIURL: string().hcl("ui_url") }).check(function* ({ BaseUIURL }) {
      if (BaseUIURL !== "" && !(/^https?:/i.test(BaseUIURL) && URL.canParse(BaseUIURL)))
        yield about("BaseUIURL", `ui_url must begin with http:// or https://; got ${quote(BaseUIURL)}.`);
    }),
  ).default({});

export const Ui = block("ui", {
  Enabled: bool().default(true),
  ContentSecurityPolicy: one(Policy).default({}),
  Label: one(Label).default({}),
  Consul: linkTo("consul"),
  Vault: linkTo("vault"),
  /** Nomad's CLI reads it, and then prints links to the pages. */
  ShowCLIHints: bool().default(true),
});
export type Ui = Infer<typeof Ui>;
