/** A gate's answer, and a call from that answer to its outcome. */

import { jsonText } from "./transport.js";

export interface Verdict {
  blocked: boolean;
  /** Whether the call may run after all if a person agrees. */
  ask: boolean;
  rule: string | null;
  reason: string;
  /** For the model: the rule, why, and what to do instead. */
  message: string;
  /** For the model, where an allowed call matches a `warn` rule. */
  warning: string;
  warned: string[];
  shadowed: string[];
  undecided: boolean;
  generation: number | null;
  digest: string;
}

/** With no `status`, the error or the result tells how the call ended. */
export interface Outcome {
  status?: "ok" | "failure" | "refused" | "blocked" | "unknown";
  error?: string;
  result?: unknown;
  by?: "person";
}

export class Blocked extends Error {
  override name = "Blocked";

  constructor(readonly verdict: Verdict) {
    super(verdict.message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The verdict where the server gives none. */
export function unjudged(error: unknown): Verdict {
  const reason = `the gate could not judge the call (${messageOf(error)})`;
  return {
    ...{ blocked: true, ask: false, rule: null, reason, message: `Blocked by scarc: ${reason}.` },
    ...{ warning: "", warned: [], shadowed: [], undecided: true, generation: null, digest: "" },
  };
}

type Send = (method: string, params: string) => Promise<unknown>;

/** Only its first outcome counts. No method rejects, since the tool has run by then. */
export class Attempt {
  #open?: { name: string; call: string; send: Send };

  /** `open.call` is the JSON text that began it. */
  constructor(
    public verdict: Verdict,
    open?: { name: string; call: string; send: Send },
  ) {
    this.#open = open;
  }

  finish(outcome: Outcome = {}): Promise<void> {
    return this.#end("finish", outcome);
  }

  /** Finishes with what the tool threw. One that was cancelled may have acted. */
  fail(error: unknown): Promise<void> {
    if (!(error instanceof Error)) return this.finish({ error: String(error) });
    if (error.name === "AbortError") return this.finish({ status: "unknown" });
    return this.finish({ error: `${error.name}: ${error.message}` });
  }

  /** Says that a person agreed to an `ask`, and whether the call may run. `verdict` says why not. */
  async approve(): Promise<boolean> {
    if (this.verdict.ask && this.#open) {
      const { name, call, send } = this.#open;
      const params = `${call.slice(0, -1)},"attempt":${JSON.stringify(name)}}`;
      this.verdict = (await send("approve", params).catch(unjudged)) as Verdict;
    }
    return this.verdict.blocked === false;
  }

  /** Takes the call back, with no record, if it will begin anew. */
  withdraw(): Promise<void> {
    return this.#end("withdraw", {});
  }

  /** Runs the tool, and finishes with what it returns or throws. */
  async around<Result>(tool: () => Result | PromiseLike<Result>): Promise<Result> {
    try {
      const result = await tool();
      await this.finish({ result });
      return result;
    } catch (error) {
      await this.fail(error);
      throw error;
    }
  }

  async #end(method: string, outcome: Outcome): Promise<void> {
    if (!this.#open) return;
    const { name, call, send } = this.#open;
    this.#open = undefined;
    let text = jsonText({ ...outcome, attempt: name, result: undefined });
    try {
      if (outcome.result !== undefined) text = jsonText({ ...outcome, attempt: name });
    } catch {
      // A result that is no JSON, such as a cycle, is left out, and rules find it undecided.
    }
    const reply = await send(method, text).catch(() => undefined);
    if ((reply as { finished: boolean } | undefined)?.finished) return;
    // Another replica, or a restarted server, needs the call itself.
    await send(method, `${call.slice(0, -1)},${text.slice(1)}`).catch((error: unknown) =>
      process.emitWarning(`scarc could not report a call's outcome: ${messageOf(error)}`),
    );
  }
}
