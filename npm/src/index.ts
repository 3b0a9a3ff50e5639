export { Attempt, Blocked, type Outcome, type Verdict } from "./attempt.js";
export { type CallOptions, type Context, Gate, type GateOptions, type PastCall } from "./gate.js";
