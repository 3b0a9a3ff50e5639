/** How a JSON-RPC request reaches a server. */

export interface Transport {
  /** `params` is JSON text. Rejects if the server is gone, silent, or answers with an error. */
  request(method: string, params: string): Promise<unknown>;
  /** Notes a run's use, and tells whether its earlier calls ended with an earlier server. */
  hasLost?(run: string): boolean;
  close(): Promise<void>;
}

interface Reply {
  result?: unknown;
  error?: { message: string };
}

export function requestText(method: string, params: string): string {
  return `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`;
}

export function resultOf(text: string): unknown {
  const reply = JSON.parse(text) as Reply;
  if (reply.result === undefined) throw new Error(reply.error?.message ?? "it gave no result");
  return reply.result;
}

/** As JSON.stringify, but for values that it would refuse, or write as null or as empty. */
export function jsonText(value: object): string {
  return JSON.stringify(value, (_, part: unknown) => {
    if (typeof part === "bigint") return String(part);
    if (typeof part === "number" && !Number.isFinite(part)) {
      return String(part).replace("Infinity", "1e999");
    }
    if (part instanceof Set) return [...part];
    return part instanceof Map ? Object.fromEntries(part) : part;
  });
}
