/** Gates the tools of a LangChain.js agent. */

import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { interopSafeParseAsync, isInteropZodSchema } from "@langchain/core/utils/types";
import { type Command, isGraphBubbleUp } from "@langchain/langgraph";
import {
  type AgentMiddleware,
  createMiddleware,
  humanInTheLoopMiddleware,
  type ToolCallRequest,
} from "langchain";
import type { Outcome, Verdict } from "./attempt.js";
import {
  type ConversationOptions,
  isObject,
  runHolding,
  withoutWarning,
  withWarning,
} from "./conversation.js";
import { type Gate, type PastCall, supplied } from "./gate.js";

type Result = ToolMessage | Command;
type Handler = (request: ToolCallRequest) => Result | Promise<Result>;

interface Options extends ConversationOptions<ToolCallRequest> {
  /** Leaves a tool's error to other middleware. By default the model gets it, as with none. */
  throwToolErrors?: boolean;
}

// Where LangGraph keeps the checkpointer, without which a paused run cannot be resumed.
const CHECKPOINTER = "__pregel_checkpointer";

/** `createAgent({ model, tools, middleware: [scarcMiddleware(gate)] })`. List it last. */
export function scarcMiddleware(gate: Gate, options: Options = {}): AgentMiddleware {
  async function begin(request: ToolCallRequest) {
    const { toolCall, state, runtime } = request;
    const { context, run } = await supplied(options, request);
    const thread = runtime.configurable?.thread_id;
    const turns = state.messages.filter((message) => AIMessage.isInstance(message));
    return gate.begin(toolCall.name, await argumentsOf(request), {
      context,
      run: run ?? (thread === undefined ? runHolding(turns, turns.slice(-1)) : String(thread)),
      id: toolCall.id,
      past: options.recall === false ? undefined : finishedCalls(state.messages),
    });
  }

  async function wrapToolCall(request: ToolCallRequest, handler: Handler): Promise<Result> {
    let attempt = await begin(request);
    const first = attempt.verdict;
    const isReviewed = first.ask && Boolean(request.runtime.configurable?.[CHECKPOINTER]);

    async function run(final: ToolCallRequest): Promise<Result> {
      if (final.toolCall !== request.toolCall) {
        await attempt.withdraw();
        attempt = await begin(final);
      }
      const { verdict } = attempt;
      const isApproved = isReviewed && verdict.ask && verdict.rule === first.rule;
      if (verdict.blocked && !(isApproved && (await attempt.approve()))) {
        await attempt.finish({ status: "blocked" });
        return errorMessage(final, attempt.verdict.message);
      }
      try {
        const result = await handler(final);
        const message = messageIn(result);
        await attempt.finish(message ? outcomeOf(message) : {});
        if (message && verdict.warning) addWarning(message, verdict.warning);
        return result;
      } catch (error) {
        // A tool that paused or was cancelled may have acted.
        const isStopped = isGraphBubbleUp(error) || request.runtime.signal?.aborted;
        await (isStopped ? attempt.finish({ status: "unknown" }) : attempt.fail(error));
        if (isStopped || options.throwToolErrors) throw error;
        return errorMessage(final, String(error));
      }
    }

    if (!isReviewed) return run(request);
    try {
      const result = await review(first, request, run);
      await attempt.finish({ status: "refused", error: messageIn(result)?.text, by: "person" });
      return result;
    } finally {
      await attempt.withdraw(); // a paused call begins anew; a finished one is left alone
    }
  }

  return createMiddleware({ name: "ScarcMiddleware", wrapToolCall });
}

function review(verdict: Verdict, request: ToolCallRequest, run: Handler) {
  const description = `The scarc rule ${verdict.rule} asks before this call runs. ${verdict.reason}`;
  const middleware: AgentMiddleware = humanInTheLoopMiddleware({
    interruptMode: "per_call",
    interruptOn: {
      [request.toolCall.name]: {
        allowedDecisions: ["approve", "edit", "reject"],
        description: description.trim(),
      },
    },
  });
  // An `interruptOn` in the agent's context would replace this one, and nobody would be asked.
  const bare = { ...request, runtime: { ...request.runtime, context: {} } };
  return middleware.wrapToolCall!(bare, ({ toolCall }) => run({ ...request, toolCall }));
}

/** As the tool will get them, with its schema's defaults and conversions. */
async function argumentsOf({ tool, toolCall }: ToolCallRequest): Promise<unknown> {
  const schema = tool?.schema;
  if (!isInteropZodSchema(schema)) return toolCall.args;
  const parsed = await interopSafeParseAsync(schema, toolCall.args);
  return parsed.success && isObject(parsed.data) ? parsed.data : toolCall.args;
}

function errorMessage({ toolCall }: ToolCallRequest, content: string): ToolMessage {
  const { name, id = "" } = toolCall;
  return new ToolMessage({ content, name, tool_call_id: id, status: "error" });
}

function messageIn(result: Result): ToolMessage | undefined {
  if (ToolMessage.isInstance(result)) return result;
  const messages = (result.update as { messages?: unknown } | undefined)?.messages;
  return [messages].flat().findLast((message) => ToolMessage.isInstance(message));
}

function addWarning(message: ToolMessage, warning: string): void {
  const { content } = message;
  message.content =
    typeof content === "string"
      ? withWarning(content, warning)
      : [...content, { type: "text", text: withWarning("", warning) }];
  message.lc_kwargs.content = message.content; // which is what a checkpoint stores
}

function outcomeOf(message: ToolMessage): Outcome {
  const text = withoutWarning(message.text);
  if (message.status === "error") return { error: text };
  return { result: text || message.content };
}

function finishedCalls(messages: BaseMessage[]): PastCall[] {
  const asked = new Map<string | undefined, { name: string; args: unknown }>();
  const calls: PastCall[] = [];
  for (const message of messages) {
    if (AIMessage.isInstance(message)) {
      for (const call of message.tool_calls ?? []) asked.set(call.id, call);
    } else if (ToolMessage.isInstance(message)) {
      const id = message.tool_call_id;
      const call = asked.get(id);
      if (call && id) calls.push({ tool: call.name, args: call.args, id, ...outcomeOf(message) });
    }
  }
  return calls;
}
