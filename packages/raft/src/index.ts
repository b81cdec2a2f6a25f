export type { Member, Raft, RaftOptions, RaftReport, RaftStatus, StateMachine } from "./contract.js";
