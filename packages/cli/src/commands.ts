import { aclCommands } from "./acl/commands.js";
import type { CommandTable } from "./command-line/command.js";
import { tlsCommands } from "./tls/commands.js";
import { volumeCommands } from "./volumes/commands.js";

export const commands: CommandTable = {
  "job run": { summary: "Run a new job, or update one", alias: "run", load: () => import("./jobs/run.js") },
  "job plan": {
    summary: "Show what running a job would change",
    alias: "plan",
    load: () => import("./jobs/plan.js"),
  },
  "job validate": {
    summary: "Check a job file",
    alias: "validate",
    load: () => import("./jobs/validate.js"),
  },
  "job init": { summary: "Write an example job file", alias: "init", load: () => import("./jobs/init.js") },
  "job status": { summary: "List jobs, or describe one", load: () => import("./jobs/status.js") },
  "job why": {
    summary: "Explain why a job is not where it should be",
    load: () => import("./jobs/why.js"),
  },
  "job inspect": {
    summary: "Print a job as it is stored",
    alias: "inspect",
    load: () => import("./jobs/inspect.js"),
  },
  "job stop": { summary: "Stop jobs", alias: "stop", load: () => import("./jobs/stop.js") },
  "job start": { summary: "Start a stopped job", alias: "start", load: () => import("./jobs/start.js") },
  "job restart": {
    summary: "Restart or replace a job's allocations, in batches",
    load: () => import("./jobs/restart.js"),
  },
  "job eval": { summary: "Have the scheduler look at a job again", load: () => import("./jobs/eval.js") },
  "job dispatch": {
    summary: "Run a parameterized job with some input",
    load: () => import("./jobs/dispatch.js"),
  },
  "job periodic force": {
    summary: "Launch a periodic job now",
    load: () => import("./jobs/periodic-force.js"),
  },
  "job action": {
    summary: "Run one of a job's actions",
    alias: "action",
    load: () => import("./exec/action.js"),
  },
  "job allocs": { summary: "List a job's allocations", load: () => import("./jobs/allocs.js") },
  "job history": { summary: "List a job's versions", load: () => import("./versions/history.js") },
  "job revert": {
    summary: "Go back to an earlier version of a job",
    load: () => import("./versions/revert.js"),
  },
  "job tag apply": {
    summary: "Name a version of a job, and keep it",
    load: () => import("./versions/tag.js"),
  },
  "job tag unset": { summary: "Take the name off a version", load: () => import("./versions/untag.js") },
  "job scale": { summary: "Change a group's count", load: () => import("./scaling/scale.js") },
  "job scaling-events": {
    summary: "List how a job has been scaled",
    load: () => import("./scaling/events.js"),
  },
  "job deployments": { summary: "List a job's deployments", load: () => import("./jobs/deployments.js") },
  "job promote": { summary: "Promote a job's canaries", load: () => import("./jobs/promote.js") },
  "deployment list": { summary: "List deployments", load: () => import("./deployments/list.js") },
  "deployment status": {
    summary: "Describe a deployment, or follow it",
    load: () => import("./deployments/status.js"),
  },
  "deployment promote": {
    summary: "Promote a deployment's canaries",
    load: () => import("./deployments/promote.js"),
  },
  "deployment pause": { summary: "Pause a deployment", load: () => import("./deployments/pause.js") },
  "deployment resume": {
    summary: "Resume a paused deployment",
    load: () => import("./deployments/resume.js"),
  },
  "deployment fail": { summary: "Fail a deployment", load: () => import("./deployments/fail.js") },
  "deployment unblock": {
    summary: "Unblock a deployment that waits for other regions",
    load: () => import("./deployments/unblock.js"),
  },
  "alloc status": {
    summary: "Describe an allocation",
    formerly: "alloc-status",
    load: () => import("./allocations/status.js"),
  },
  "alloc checks": {
    summary: "Show what an allocation's checks last found",
    load: () => import("./allocations/checks.js"),
  },
  "alloc logs": {
    summary: "Print a task's logs",
    alias: "logs",
    load: () => import("./allocations/logs.js"),
  },
  "alloc fs": {
    summary: "List or print an allocation's files",
    alias: "fs",
    load: () => import("./allocations/fs.js"),
  },
  "alloc exec": { summary: "Run a command in a task", alias: "exec", load: () => import("./exec/exec.js") },
  "alloc stop": {
    summary: "Stop an allocation, and have it replaced",
    load: () => import("./allocations/stop.js"),
  },
  "alloc restart": {
    summary: "Restart an allocation's tasks in place",
    load: () => import("./allocations/restart.js"),
  },
  "alloc signal": {
    summary: "Send a signal to an allocation's tasks",
    load: () => import("./allocations/signal.js"),
  },
  "eval list": { summary: "List evaluations", load: () => import("./evaluations/list.js") },
  "eval status": {
    summary: "Describe an evaluation, or follow it",
    formerly: "eval-status",
    load: () => import("./evaluations/status.js"),
  },
  "eval delete": {
    summary: "Delete evaluations, while the broker is paused",
    load: () => import("./evaluations/delete.js"),
  },
  "scaling policy list": { summary: "List scaling policies", load: () => import("./scaling/policy-list.js") },
  "scaling policy info": {
    summary: "Describe a scaling policy",
    load: () => import("./scaling/policy-info.js"),
  },
  "node status": {
    summary: "List nodes, or describe one",
    formerly: "node-status",
    load: () => import("./nodes/status.js"),
  },
  "node drain": {
    summary: "Move a node's work elsewhere",
    formerly: "node-drain",
    load: () => import("./nodes/drain.js"),
  },
  "node meta apply": {
    summary: "Set or unset a running node's meta",
    load: () => import("./nodes/meta/apply.js"),
  },
  "node meta read": { summary: "Print a node's meta", load: () => import("./nodes/meta/read.js") },
  "node eligibility": {
    summary: "Open or close a node to new work",
    load: () => import("./nodes/eligibility.js"),
  },
  "node config": {
    summary: "List or add to a client's servers",
    formerly: "client-config",
    load: () => import("./nodes/config.js"),
  },
  "node pool apply": { summary: "Create or update a node pool", load: () => import("./node-pools/apply.js") },
  "node pool list": { summary: "List node pools", load: () => import("./node-pools/list.js") },
  "node pool info": { summary: "Describe a node pool", load: () => import("./node-pools/info.js") },
  "node pool jobs": { summary: "List a node pool's jobs", load: () => import("./node-pools/jobs.js") },
  "node pool nodes": { summary: "List a node pool's nodes", load: () => import("./node-pools/nodes.js") },
  "node pool delete": { summary: "Delete a node pool", load: () => import("./node-pools/delete.js") },
  "node pool init": {
    summary: "Write an example node pool file",
    load: () => import("./node-pools/init.js"),
  },
  "service list": { summary: "List services", load: () => import("./services/list.js") },
  "service info": { summary: "List a service's instances", load: () => import("./services/info.js") },
  "service delete": {
    summary: "Take an instance out of the catalogue",
    load: () => import("./services/delete.js"),
  },
  "remote-task list": {
    summary: "List the tasks that run in other systems",
    load: () => import("./remote-tasks/list.js"),
  },
  "remote-task forget": {
    summary: "Give up on stopping a remote task",
    load: () => import("./remote-tasks/forget.js"),
  },
  "namespace apply": { summary: "Create or update a namespace", load: () => import("./namespaces/apply.js") },
  "namespace list": { summary: "List namespaces", load: () => import("./namespaces/list.js") },
  "namespace status": { summary: "Describe a namespace", load: () => import("./namespaces/status.js") },
  "namespace inspect": {
    summary: "Print a namespace as it is stored",
    load: () => import("./namespaces/inspect.js"),
  },
  "namespace delete": { summary: "Delete a namespace", load: () => import("./namespaces/delete.js") },
  "server members": {
    summary: "List the servers",
    formerly: "server-members",
    load: () => import("./servers/members.js"),
  },
  "server join": {
    summary: "Have a server meet others",
    formerly: "server-join",
    load: () => import("./servers/join.js"),
  },
  "server force-leave": {
    summary: "Remove a server that has failed",
    formerly: "server-force-leave",
    load: () => import("./servers/force-leave.js"),
  },
  "system gc": { summary: "Collect all garbage now, however young", load: () => import("./system/gc.js") },
  "system reconcile summaries": {
    summary: "Count every job's summary again",
    load: () => import("./system/reconcile-summaries.js"),
  },
  "operator raft list-peers": {
    summary: "List the Raft members",
    load: () => import("./servers/list-peers.js"),
  },
  "operator raft remove-peer": {
    summary: "Remove a server, failed or not",
    load: () => import("./servers/remove-peer.js"),
  },
  "operator raft transfer-leadership": {
    summary: "Make a server the leader",
    load: () => import("./servers/transfer-leadership.js"),
  },
  "operator autopilot get-config": {
    summary: "Print autopilot's settings",
    load: () => import("./servers/autopilot-get.js"),
  },
  "operator autopilot set-config": {
    summary: "Change autopilot's settings",
    load: () => import("./servers/autopilot-set.js"),
  },
  "operator autopilot health": {
    summary: "Show how each server is doing",
    load: () => import("./servers/autopilot-health.js"),
  },
  "operator upgrade status": {
    summary: "Show versions, the feature level, and what is next",
    load: () => import("./upgrades/status.js"),
  },
  "operator upgrade run": {
    summary: "Upgrade the servers one at a time, with a command of yours",
    load: () => import("./upgrades/run.js"),
  },
  "operator upgrade hold": {
    summary: "Keep the feature level from rising, and so the way back open",
    load: () => import("./upgrades/hold.js"),
  },
  "operator upgrade finalize": {
    summary: "Raise the feature level that was held",
    load: () => import("./upgrades/finalize.js"),
  },
  "operator rebalance": {
    summary: "Move services back to where their spread and affinity want them",
    load: () => import("./operator/rebalance.js"),
  },
  "operator scheduler get-config": {
    summary: "Print how the cluster schedules",
    load: () => import("./operator/scheduler/get-config.js"),
  },
  "operator scheduler set-config": {
    summary: "Change how the cluster schedules",
    load: () => import("./operator/scheduler/set-config.js"),
  },
  "operator gossip keyring generate": {
    summary: "Make a key for the servers' encrypt setting",
    formerly: "operator keygen",
    load: () => import("./servers/generate-key.js"),
  },
  "operator snapshot save": {
    summary: "Back up the cluster's state",
    load: () => import("./snapshots/save.js"),
  },
  "operator snapshot restore": {
    summary: "Replace the cluster's state with a backup",
    load: () => import("./snapshots/restore.js"),
  },
  "operator snapshot inspect": {
    summary: "Check and describe a backup",
    load: () => import("./snapshots/inspect.js"),
  },
  "operator api": { summary: "Make any request of the API", load: () => import("./operator/api.js") },
  "operator debug": {
    summary: "Gather state, logs and profiles in an archive",
    formerly: "debug",
    load: () => import("./operator/debug/debug.js"),
  },
  "operator metrics": {
    summary: "Print an agent's metrics",
    formerly: "metrics",
    load: () => import("./operator/metrics.js"),
  },
  "operator root keyring list": {
    summary: "List the keys that encrypt variables",
    load: () => import("./operator/keyring/list.js"),
  },
  "operator root keyring rotate": {
    summary: "Start encrypting with a new key",
    load: () => import("./operator/keyring/rotate.js"),
  },
  "operator root keyring remove": {
    summary: "Remove a key that is no longer used",
    load: () => import("./operator/keyring/remove.js"),
  },

  "var get": { summary: "Print a variable", load: () => import("./variables/get.js") },
  "var put": { summary: "Create or replace a variable", load: () => import("./variables/put.js") },
  "var list": { summary: "List variables", load: () => import("./variables/list.js") },
  "var purge": { summary: "Delete a variable", load: () => import("./variables/purge.js") },
  "var init": { summary: "Write an example variable file", load: () => import("./variables/init.js") },
  "var lock": {
    summary: "Run a command while holding a variable's lock",
    load: () => import("./variables/lock.js"),
  },

  ...volumeCommands,
  ...aclCommands,
  ...tlsCommands,

  status: { summary: "Describe whatever has an ID", load: () => import("./status.js") },
  ui: { summary: "Open the web pages", load: () => import("./ui.js") },
  agent: { summary: "Run a server, a client or both", load: () => import("./agents/agent.js") },
  "agent-info": { summary: "Print an agent's own figures", load: () => import("./agents/agent-info.js") },
  monitor: { summary: "Follow an agent's log", load: () => import("./agents/monitor.js") },
  "config validate": {
    summary: "Check an agent's configuration",
    load: () => import("./agents/config-validate.js"),
  },
  fmt: { summary: "Lay out HCL files", load: () => import("./files/fmt.js") },
  import: { summary: "Copy what a Nomad cluster holds", load: () => import("./import/import.js") },
  completion: { summary: "Set up completion in a shell", load: () => import("./completion.js") },
  "simulate what-if": {
    summary: "Show what losing, draining or adding nodes, or running a job, would do",
    load: () => import("./forecasts/what-if.js"),
  },
  "simulate nodes": {
    summary: "Register nodes that run nothing, for load tests",
    load: () => import("./agents/simulate-nodes.js"),
  },
  version: { summary: "Print the version", load: () => import("./version.js") },
};
