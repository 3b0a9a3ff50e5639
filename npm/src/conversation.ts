/** What the integrations share about an SDK's messages. */

import { randomUUID } from "node:crypto";
import type { HostOptions } from "./gate.js";

export interface ConversationOptions<Host> extends HostOptions<[Host]> {
  /** Whether the messages' earlier calls are believed. Default: true. */
  recall?: boolean;
}

const runs = new WeakMap<object, string>();

/**
 * The run of a conversation that has no name, known by the very objects that it holds.
 *
 * Ids would not do, as some models give every conversation the same ones.
 */
export function runHolding(earlier: unknown[], now: unknown[]): string {
  const known = [...earlier, ...now].filter(isObject).findLast((part) => runs.has(part));
  const run = (known && runs.get(known)) ?? randomUUID();
  for (const part of now.filter(isObject)) runs.set(part, run);
  return run;
}

export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

export function withWarning(text: string, warning: string): string {
  return `${text}\n\n${warning}`;
}

export function withoutWarning(text: string): string {
  return text.split("\n\nWarning from scarc, rule ", 1)[0];
}
