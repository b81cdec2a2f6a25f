// The light entry file: it checks a template, and loads nothing that runs one.
export { TemplateError } from "../errors.js";
export { type Delimiters, type ParseOptions, parseTemplate } from "./parser.js";
export type { Template } from "./tree.js";
