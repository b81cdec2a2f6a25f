// Checks the text of a job's templates. It is an entry file of its own, and no rule of the model, so that the CLI loads
// the parser only for a job that has one.
import { quote } from "@drover/base";
import { describeProblem, type Finding, Job, type Parsed, type Problem, type Template } from "@drover/model";
import { parseTemplate, TemplateError } from "@drover/template/syntax";

const CATALOGUE = ["service", "services"];
const BY_PROVIDER = {
  Consul: `caLeaf caRoots connect datacenters exportedServices importedServices key keyExists keyOrDefault ls
    node nodes partitions peerings safeLs safeTree tree`.split(/\s+/),
  Vault: ["pkiCert", "secret", "secrets"],
};

/** Adds a problem for each mistake of syntax, and a warning for data that the cluster cannot give. */
export function withTemplatesChecked(parsed: Parsed<Job>, { servesConsul = false } = {}): Parsed<Job> {
  const { record: job } = parsed;
  const found: Finding[] = [];
  for (const [g, { Tasks }] of job?.TaskGroups.entries() ?? [])
    for (const [t, { Templates }] of Tasks.entries())
      for (const [i, template] of Templates.entries())
        for (const flaw of flawsIn(template, servesConsul)) {
          const problem = { ...flaw, path: ["TaskGroups", g, "Tasks", t, "Templates", i, "EmbeddedTmpl"] };
          found.push({ ...problem, description: describeProblem(Job, job, problem) });
        }
  if (found.length === 0) return parsed;
  const problems = found.filter(({ isWarning }) => !isWarning);
  const warnings = [...parsed.warnings, ...found.filter(({ isWarning }) => isWarning)];
  return { record: problems.length === 0 ? job : undefined, problems, warnings };
}

function flawsIn(template: Template, servesConsul: boolean): Omit<Problem, "path">[] {
  const { EmbeddedTmpl, LeftDelim: left, RightDelim: right } = template;
  try {
    const { functions } = parseTemplate(EmbeddedTmpl, { delimiters: { left, right } });
    // They are no errors, since a call may never be reached.
    return Array.from(unanswered(functions, servesConsul), (message) => ({ message, isWarning: true }));
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return [{ message: `In data, at ${error.message}.${error.hint ? ` ${error.hint}` : ""}` }];
  }
}

function* unanswered(called: ReadonlySet<string>, servesConsul: boolean): Iterable<string> {
  const calls = (names: readonly string[]): string | undefined => names.find((name) => called.has(name));
  for (const [provider, names] of Object.entries(BY_PROVIDER)) {
    const name = calls(names);
    if (name) yield `${quote(name)} will fail the task: this version of drover cannot read from ${provider}.`;
  }
  const name = servesConsul ? undefined : calls(CATALOGUE);
  if (name)
    yield `${quote(name)} will fail the task: use nomadService, or set serve_consul_services = true on the servers.`;
}
