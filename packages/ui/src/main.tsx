import type { Signatures } from "@drover/sdk/browser";
import { render } from "preact";
import { App } from "./shell/app.js";

/** The build fills it in, from the table of operations. */
declare const SIGNATURES: Signatures;

render(<App signatures={SIGNATURES} />, document.body);
