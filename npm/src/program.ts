/** `scarc serve` as a child process, which is started when it is needed. */

import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { requestText, resultOf, type Transport } from "./transport.js";

export interface ProgramOptions {
  /** A file or an HTTPS URL. Default: scars.bundle. */
  bundle?: string;
  trust?: string;
  baseline?: string;
  record?: string;
  recordResults?: boolean;
  /** A file or a redis:// URL. Default: the server's memory. */
  history?: string;
  /** What runs scarc, such as ["uv", "run", "scarc"]. Default: ["scarc"]. */
  command?: readonly string[];
}

const PAUSE_AFTER_FAILED_START_MS = 1000;
const RUN_MS = 7 * 24 * 3_600_000; // how long a server keeps a run after its last call

export class Program implements Transport {
  readonly #command: string[];
  readonly #timeoutMs: number;
  /** The process that has each run in its memory, the least recently used first. */
  readonly #runs?: Map<string, { child: Child; at: number }>;
  #child?: Child;

  constructor(options: ProgramOptions, timeoutMs: number) {
    const { bundle, trust, baseline, record, history } = options;
    if (history === undefined) this.#runs = new Map();
    const flags = Object.entries({ bundle, trust, baseline, record, history })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `--${name}=${value}`);
    if (options.recordResults) flags.push("--record-results");
    this.#command = [...(options.command ?? ["scarc"]), "serve", ...flags];
    this.#timeoutMs = timeoutMs;
  }

  async request(method: string, params: string): Promise<unknown> {
    return resultOf(await this.#started().exchange(requestText(method, params)));
  }

  hasLost(run: string): boolean {
    if (!this.#runs) return false;
    const at = Date.now();
    for (const [name, use] of this.#runs) {
      if (at - use.at < RUN_MS) break;
      this.#runs.delete(name);
    }
    const now = this.#started();
    const earlier = this.#runs.get(run)?.child;
    const child = earlier?.hasAnswered ? earlier : now;
    this.#runs.delete(run);
    this.#runs.set(run, { child, at });
    return child !== now;
  }

  async close(): Promise<void> {
    await this.#child?.close();
  }

  #started(): Child {
    if (!this.#child || this.#child.restartAt <= performance.now()) {
      this.#child = new Child(this.#command, this.#timeoutMs);
    }
    return this.#child;
  }
}

/** One server process. It answers in order, and keeps Node alive only while an answer is due. */
class Child {
  restartAt = Infinity;
  hasAnswered = false;
  readonly #process;
  readonly #closed: Promise<void>;
  readonly #silence: NodeJS.Timeout;
  readonly #waiting: { resolve(line: string): void; reject(error: Error): void }[] = [];
  #fault?: Error;

  constructor([program, ...args]: string[], timeoutMs: number) {
    const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
    this.#process = child;
    this.#silence = setTimeout(() => {
      if (!this.#waiting.length) return;
      this.#fail(`it gave no answer in ${timeoutMs} ms`);
      child.kill("SIGKILL");
    }, timeoutMs);
    this.#closed = new Promise((resolve) => {
      child.on("close", (code, signal) => {
        this.#fail(`it ended with ${signal ?? `exit code ${code}`}`);
        resolve();
      });
    });
    child.on("error", (error) => this.#fail(error.message));
    child.stdin.on("error", () => {}); // "close" follows, and says why
    createInterface(child.stdout).on("line", (line) => {
      this.hasAnswered = true;
      this.#waiting.shift()?.resolve(line);
      if (this.#waiting.length) this.#silence.refresh();
      else this.#silence.unref();
    });
    child.unref();
    (child.stdout as Socket).unref();
  }

  exchange(line: string): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.#fault) return reject(this.#fault);
      if (this.#waiting.push({ resolve, reject }) === 1) this.#silence.refresh().ref();
      this.#process.stdin.write(`${line}\n`);
    });
  }

  async close(): Promise<void> {
    this.#process.ref();
    (this.#process.stdout as Socket).ref();
    this.#process.stdin.end();
    await this.#closed;
  }

  #fail(why: string): void {
    this.#fault ??= new Error(why);
    this.restartAt = this.hasAnswered ? 0 : performance.now() + PAUSE_AFTER_FAILED_START_MS;
    clearTimeout(this.#silence);
    for (const { reject } of this.#waiting.splice(0)) reject(this.#fault);
  }
}
