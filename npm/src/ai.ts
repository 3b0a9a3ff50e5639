/** Gates the tools of the Vercel AI SDK. */

import type { ModelMessage, Tool, ToolExecutionOptions, ToolResultPart, ToolSet } from "ai";
import { type Attempt, Blocked } from "./attempt.js";
import {
  type ConversationOptions,
  isObject,
  runHolding,
  withoutWarning,
  withWarning,
} from "./conversation.js";
import { type CallOptions, type Gate, type PastCall, supplied } from "./gate.js";

type Options = ConversationOptions<ToolExecutionOptions>;
type ModelOutput = ToolResultPart["output"];

const warnedOf = new Set<string>(); // a server calls `protect` for each request

/** `generateText({ tools: protect(tools, gate) })`. Warns of a tool with no `execute`. */
export function protect<Tools extends ToolSet>(tools: Tools, gate: Gate, options: Options = {}) {
  return Object.fromEntries(
    Object.entries(tools).map(([name, tool]) => [name, gated(name, tool, gate, options)]),
  ) as Tools;
}

function gated(name: string, tool: Tool, gate: Gate, options: Options): Tool {
  const { execute, needsApproval, toModelOutput } = tool;
  if (!execute) return unchecked(name, tool);
  const warnings = new WeakMap<object, string>(); // by the call's input

  async function about(input: unknown, host: ToolExecutionOptions): Promise<CallOptions> {
    const { context, run } = await supplied(options, host);
    const past = finishedCalls(host.messages);
    const inputs = past.map((call) => call.args);
    return {
      context,
      run: run ?? runHolding(inputs, [host.messages, input]),
      id: host.toolCallId,
      past: options.recall === false ? undefined : past,
    };
  }

  async function admitted(input: unknown, host: ToolExecutionOptions): Promise<Attempt> {
    const attempt = await gate.begin(name, input, await about(input, host));
    const { verdict } = attempt;
    if (verdict.blocked && !(verdict.ask && isApproved(host) && (await attempt.approve()))) {
      await attempt.finish({ status: "blocked" });
      throw new Blocked(attempt.verdict);
    }
    if (verdict.warning && isObject(input)) warnings.set(input, verdict.warning);
    return attempt;
  }

  const once = async (input: unknown, host: ToolExecutionOptions) =>
    (await admitted(input, host)).around(async () => {
      let result = execute.call(tool, input, host);
      if (isObject(result) && Symbol.asyncIterator in result) {
        for await (const part of result as AsyncIterable<unknown>) result = part;
      }
      return result;
    });

  async function* streamed(input: unknown, host: ToolExecutionOptions) {
    const attempt = await admitted(input, host);
    try {
      let result: unknown;
      for await (result of execute!.call(tool, input, host)) yield result;
      await attempt.finish({ result });
    } catch (error) {
      await attempt.fail(error);
      throw error;
    } finally {
      await attempt.finish({ status: "unknown" }); // where the reader stopped early
    }
  }

  return {
    ...tool,
    execute: execute.constructor.name === "AsyncGeneratorFunction" ? streamed : once,
    async needsApproval(input, host) {
      // The SDK asks again after an approval, and denies a call that no longer needs one.
      if (isApproved(host) || needsApproval === true) return true;
      if (needsApproval && (await needsApproval.call(tool, input, host))) return true;
      // A `context` that throws does so again in `execute`, where it costs only this call.
      const call = await about(input, host).catch(() => undefined);
      return call !== undefined && (await gate.preview(name, input, call)).ask;
    },
    async toModelOutput(call) {
      const output = (await toModelOutput?.call(tool, call)) ?? plainOutput(call.output);
      const warning = warnings.get(call.input);
      return warning ? warned(output, warning) : output;
    },
  } as Tool;
}

/** The SDK hands such a call to the program or the provider, and has no step that can stop it. */
function unchecked(name: string, tool: Tool): Tool {
  if (!warnedOf.has(name)) {
    warnedOf.add(name);
    process.emitWarning(
      `scarc cannot check the tool "${name}", which has no execute. Use gate.guard where it runs.` +
        " To end this warning, add the tool after protect().",
      { code: "SCARC_UNCHECKED_TOOL" },
    );
  }
  return tool;
}

function plainOutput(value: unknown): ModelOutput {
  return { type: typeof value === "string" ? "text" : "json", value: value ?? null } as ModelOutput;
}

function warned(output: ModelOutput, warning: string): ModelOutput {
  if (output.type === "content") {
    return { ...output, value: [...output.value, { type: "text", text: warning }] };
  }
  if (output.type !== "text" && output.type !== "json") return output;
  const text = output.type === "text" ? output.value : JSON.stringify(output.value);
  return { ...output, type: "text", value: withWarning(text, warning) };
}

function partsOf(message?: ModelMessage) {
  return typeof message?.content === "object" ? [...message.content] : [];
}

/** Only the last message counts, so that an approval does not pass to a call with the same id. */
function isApproved({ messages, toolCallId }: ToolExecutionOptions): boolean {
  const approvals = partsOf(messages.at(-1)).flatMap((part) =>
    part.type === "tool-approval-response" && part.approved ? [part.approvalId] : [],
  );
  if (!approvals.length) return false;
  const request = messages
    .flatMap(partsOf)
    .filter((part) => part.type === "tool-approval-request")
    .findLast((part) => part.toolCallId === toolCallId);
  return request !== undefined && approvals.includes(request.approvalId);
}

function finishedCalls(messages: ModelMessage[]): PastCall[] {
  const inputs = new Map<string, unknown>();
  const calls: PastCall[] = [];
  for (const part of messages.flatMap(partsOf)) {
    if (part.type === "tool-call") inputs.set(part.toolCallId, part.input);
    if (part.type === "tool-result" && inputs.has(part.toolCallId)) {
      const { toolName: tool, toolCallId: id } = part;
      calls.push({ tool, id, args: inputs.get(id), ...outcomeOf(part.output) });
    }
  }
  return calls;
}

function outcomeOf(output: ModelOutput): Partial<PastCall> {
  switch (output.type) {
    case "text":
      return { result: withoutWarning(output.value) };
    case "error-text":
      return { error: output.value };
    case "error-json":
      return { error: JSON.stringify(output.value) };
    case "execution-denied":
      return { status: "refused", error: output.reason };
    case "content": {
      const texts = output.value.flatMap((part) => (part.type === "text" ? [part.text] : []));
      return { result: withoutWarning(texts.join("\n\n")) };
    }
    default:
      return { result: output.value };
  }
}
