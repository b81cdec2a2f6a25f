// Checks the text of a job's templates. It is an entry file of its own, and no rule of the model, so that the CLI loads
// the parser only for a job that has one.
import { quote } from "@drover/base";
import { describeProblem, type Finding, Job, type Parsed, type Problem, type Template } from "@drover/model";
import { parseTemplate, TemplateError } from "@drover/template/syntax";

const CATALOGUE = ["service", "services"];
const CONSULS_ALONE =
  `caLeaf caRoots connect datacenters exportedServices importedServices key keyExists keyOrDefault
  ls node nodes partitions peerings safeLs safeTree tree`.split(/\s+/);
const VAULTS = ["pkiCert", "secret", "secrets"];

/** Who would answer a template's questions for Consul. It is asked only if there are any. */
export type ConsulStanding = () => "present" | "stood in for" | "absent";

/** Adds a problem for each mistake of syntax, and a warning for data that a task cannot be given. */
export function withTemplatesChecked(
  parsed: Parsed<Job>,
  consul: ConsulStanding = () => "present",
): Parsed<Job> {
  const { record: job } = parsed;
  const found: Finding[] = [];
  for (const [g, { Tasks }] of job?.TaskGroups.entries() ?? [])
    for (const [t, { Templates, Vault }] of Tasks.entries())
      for (const [i, template] of Templates.entries())
        for (const flaw of flawsIn(template, Vault !== null, consul)) {
          const problem = { ...flaw, path: ["TaskGroups", g, "Tasks", t, "Templates", i, "EmbeddedTmpl"] };
          found.push({ ...problem, description: describeProblem(Job, job, problem) });
        }
  if (found.length === 0) return parsed;
  const problems = found.filter(({ isWarning }) => !isWarning);
  const warnings = [...parsed.warnings, ...found.filter(({ isWarning }) => isWarning)];
  return { record: problems.length === 0 ? job : undefined, problems, warnings };
}

function flawsIn(template: Template, hasVault: boolean, consul: ConsulStanding): Omit<Problem, "path">[] {
  const { EmbeddedTmpl, LeftDelim: left, RightDelim: right } = template;
  try {
    const { functions } = parseTemplate(EmbeddedTmpl, { delimiters: { left, right } });
    // They are no errors, since a call may never be reached.
    return Array.from(unanswered(functions, hasVault, consul), (message) => ({ message, isWarning: true }));
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return [{ message: `In data, at ${error.message}.${error.hint ? ` ${error.hint}` : ""}` }];
  }
}

function* unanswered(
  called: ReadonlySet<string>,
  hasVault: boolean,
  consul: ConsulStanding,
): Iterable<string> {
  const [ofVault, ofConsul, ofCatalogue] = [VAULTS, CONSULS_ALONE, CATALOGUE].map((names) =>
    names.find((name) => called.has(name)),
  );
  if (ofVault && !hasVault) yield `${quote(ofVault)} will fail the task, which has no vault block.`;
  const standing = ofConsul || ofCatalogue ? consul() : "present";
  if (ofConsul && standing !== "present")
    yield `${quote(ofConsul)} reads from Consul, and no node has Consul.`;
  if (ofCatalogue && standing === "absent")
    yield `${quote(ofCatalogue)} reads from Consul, and no node has Consul: use nomadService, or set serve_consul_services = true on the servers.`;
}
