// Go's text/template, with the functions that Nomad gives a job's templates.
//
// To check a template, import `parseTemplate` from "@drover/template/syntax", which loads nothing else.
//
// To render one, parse it and call `render`, which makes one pass. Watch the queries that it `used`, write its output
// if none is `missing`, and make another pass when an answer comes or changes.
export type * from "./data/consul-answers.js";
export type * from "./data/queries.js";
export { MAX_FILE_BYTES } from "./limits.js";
export { type Presenter, presenterOf } from "./present.js";
export { loadFunctions, render, type Rendering } from "./render.js";
export type { FileWrite, Surroundings } from "./surroundings.js";
export * from "./syntax/index.js";
