/** The gate that users hold. All that it decides, the server decides. */

import { randomUUID } from "node:crypto";
import { Attempt, Blocked, type Outcome, unjudged, type Verdict } from "./attempt.js";
import { Program, type ProgramOptions } from "./program.js";
import { Remote, type RemoteOptions } from "./remote.js";
import { jsonText, type Transport } from "./transport.js";

export type GateOptions = (
  | (ProgramOptions & { url?: never })
  | (RemoteOptions & { [Key in keyof ProgramOptions]?: never })
) & {
  /** How long the server may be silent before calls are blocked. Default: 30,000. */
  timeoutMs?: number;
};

export type Context = Record<string, unknown>;

/** A value, or a function that gives it for each call. */
export type Supplied<Value, Host extends unknown[]> =
  | Value
  | ((...host: Host) => Value | undefined | PromiseLike<Value | undefined>);

export interface CallOptions {
  /** Supplies `$names`. */
  context?: Context;
  /** The conversation, for rules that look at earlier calls. */
  run?: string;
  id?: string;
  /** The run's finished calls, in order. The server adds those that it lacks. */
  past?: PastCall[];
}

export interface PastCall extends Omit<Outcome, "by"> {
  tool: string;
  args: unknown;
  id: string;
}

export interface HostOptions<Host extends unknown[]> {
  context?: Supplied<Context, Host>;
  run?: Supplied<string, Host>;
}

export async function supplied<Host extends unknown[]>(
  { context, run }: HostOptions<Host>,
  ...host: Host
): Promise<CallOptions> {
  return {
    context: typeof context === "function" ? await context(...host) : context,
    run: typeof run === "function" ? await run(...host) : run,
  };
}

const MOST_RUNS = 10_000;
const RECALL_HOLDS_MS = 3_600_000;

export class Gate {
  readonly #transport: Transport;
  readonly #recalled = new Map<string, { mark: string; count: number; id: string; at: number }>();
  #isClosed = false;

  constructor(options: GateOptions = {}) {
    const timeoutMs = options.timeoutMs ?? 30_000;
    this.#transport =
      options.url === undefined ? new Program(options, timeoutMs) : new Remote(options, timeoutMs);
  }

  /** Checks a call that is about to run, and adds it to its run. Never rejects. */
  async begin(tool: string, args: unknown, options: CallOptions = {}): Promise<Attempt> {
    try {
      const call = await this.#call(tool, args, { ...options, id: options.id || randomUUID() });
      const reply = (await this.#send("begin", call)) as Verdict & { attempt: string };
      const { attempt: name, ...verdict } = checked(reply);
      const isOver = verdict.blocked && !verdict.ask;
      return new Attempt(verdict, isOver ? undefined : { name, call, send: this.#send });
    } catch (error) {
      return new Attempt(unjudged(error));
    }
  }

  /** Reads the run, and adds nothing to it. Never rejects. */
  check(tool: string, args: unknown, options: CallOptions = {}): Promise<Verdict> {
    return this.#verdict("check", tool, args, options);
  }

  /** As `check`, with no record: for a step that comes before `begin`. */
  preview(tool: string, args: unknown, options: CallOptions = {}): Promise<Verdict> {
    return this.#verdict("preview", tool, args, options);
  }

  /** The rules in plain lines, for a system prompt. */
  async digest(options: { tools?: string[]; maxTokens?: number } = {}): Promise<string> {
    const params = { tools: options.tools, max_tokens: options.maxTokens };
    return (await this.#send("digest", jsonText(params))) as string;
  }

  /** Makes a function throw `Blocked` in place of a blocked call. Rules see its first argument. */
  guard<Args extends [object?, ...unknown[]], Result>(
    tool: string,
    run: (...args: Args) => Result,
    options: HostOptions<NoInfer<Args>> & {
      /** Asks a person, for a rule in `ask` mode. Without it, such a rule blocks. */
      ask?: (verdict: Verdict, ...args: NoInfer<Args>) => boolean | PromiseLike<boolean>;
      onWarning?: (warning: string) => void;
    } = {},
  ): (...args: Args) => Promise<Awaited<Result>> {
    return async (...args): Promise<Awaited<Result>> => {
      const attempt = await this.begin(tool, args[0], await supplied(options, ...args));
      const { verdict } = attempt;
      const ask = verdict.ask ? options.ask : undefined;
      if (verdict.blocked && !(await ask?.(verdict, ...args))) {
        await attempt.finish(ask ? { status: "refused", by: "person" } : { status: "blocked" });
        throw new Blocked(verdict);
      }
      if (verdict.blocked && !(await attempt.approve())) {
        await attempt.finish({ status: "blocked" });
        throw new Blocked(attempt.verdict);
      }
      if (verdict.warning) (options.onWarning ?? process.emitWarning)(verdict.warning);
      return await attempt.around(() => run(...args));
    };
  }

  /** Waits until the server has written its records. A program may also just end. */
  close(): Promise<void> {
    this.#isClosed = true;
    return this.#transport.close();
  }

  readonly #send = (method: string, params: string): Promise<unknown> =>
    this.#isClosed
      ? Promise.reject(new Error("it is closed"))
      : this.#transport.request(method, params);

  async #verdict(method: string, tool: string, args: unknown, options: CallOptions) {
    try {
      return checked((await this.#send(method, await this.#call(tool, args, options))) as Verdict);
    } catch (error) {
      return unjudged(error);
    }
  }

  async #call(tool: string, args: unknown, { context, run, id, past }: CallOptions) {
    if (run && past?.length) await this.#recall(run, past);
    // A call with no run finds the past undecided, where an empty run would reset every cap.
    const isLost = run && !past && !this.#isClosed && this.#transport.hasLost?.(run);
    return jsonText({ tool, args, context, run: isLost ? undefined : run, id });
  }

  /** Sends only what is new since the last time, unless the server is another one by now. */
  async #recall(run: string, calls: PastCall[]): Promise<void> {
    const send = async (calls: PastCall[], since?: string) =>
      (await this.#send("recall", jsonText({ run, calls, since }))) as {
        mark: string;
        reads_runs: boolean;
      };
    const last = this.#recalled.get(run);
    const holds =
      last && calls[last.count - 1]?.id === last.id && Date.now() < last.at + RECALL_HOLDS_MS;
    let reply = await (holds ? send(calls.slice(last.count), last.mark) : send([]));
    if (reply.reads_runs && !(holds && reply.mark === last.mark)) reply = await send(calls);
    this.#recalled.delete(run);
    if (!reply.reads_runs) return;
    const { id } = calls[calls.length - 1];
    this.#recalled.set(run, { mark: reply.mark, count: calls.length, id, at: Date.now() });
    if (this.#recalled.size > MOST_RUNS) this.#recalled.delete(this.#recalled.keys().next().value!);
  }
}

/** Whatever else answers at the URL must not let a call through. */
function checked<Answer extends Verdict>(verdict: Answer): Answer {
  if (typeof verdict.blocked !== "boolean") throw new Error("the answer is no verdict");
  return verdict;
}
