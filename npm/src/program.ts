/** `scarc serve` as a child process, which is started when it is needed. */

import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { requestText, resultOf, type Transport } from "./transport.js";

export interface ProgramOptions {
  /** A file or an HTTPS URL. Default: scars.bundle. */
  bundle?: string;
  trust?: string;
  baseline?: string;
  record?: string;
  recordResults?: boolean;
  /** A file or a redis:// URL. Default: a temporary file, so that runs outlive a restart. */
  history?: string;
  /** What runs scarc, such as ["uv", "run", "scarc"]. Default: ["scarc"]. */
  command?: readonly string[];
}

const PAUSE_AFTER_FAILED_START_MS = 1000;

export class Program implements Transport {
  readonly #command: string[];
  readonly #timeoutMs: number;
  readonly #folder?: string;
  #child?: Child;

  constructor(options: ProgramOptions, timeoutMs: number) {
    let { history } = options;
    if (history === undefined) {
      this.#folder = mkdtempSync(join(tmpdir(), "scarc-"));
      history = join(this.#folder, "runs");
      process.once("exit", this.#removeFolder);
    }
    const { bundle, trust, baseline, record } = options;
    const flags = Object.entries({ bundle, trust, baseline, record, history })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `--${name}=${value}`);
    if (options.recordResults) flags.push("--record-results");
    this.#command = [...(options.command ?? ["scarc"]), "serve", ...flags];
    this.#timeoutMs = timeoutMs;
  }

  async request(method: string, params: string): Promise<unknown> {
    if (!this.#child || this.#child.restartAt <= performance.now()) {
      this.#child = new Child(this.#command, this.#timeoutMs);
    }
    return resultOf(await this.#child.exchange(requestText(method, params)));
  }

  async close(): Promise<void> {
    await this.#child?.close();
    process.off("exit", this.#removeFolder);
    this.#removeFolder();
  }

  readonly #removeFolder = () => {
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
  };
}

/** One server process. It answers in order, and keeps Node alive only while an answer is due. */
class Child {
  restartAt = Infinity;
  readonly #process;
  readonly #closed: Promise<void>;
  readonly #silence: NodeJS.Timeout;
  readonly #waiting: { resolve(line: string): void; reject(error: Error): void }[] = [];
  #hasAnswered = false;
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
      this.#hasAnswered = true;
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
    this.restartAt = this.#hasAnswered ? 0 : performance.now() + PAUSE_AFTER_FAILED_START_MS;
    clearTimeout(this.#silence);
    for (const { reject } of this.#waiting.splice(0)) reject(this.#fault);
  }
}
