// tests/integrations/serve/test_npm.py runs this on the packed tarball, as ESM and as CommonJS,
// in a folder with the bundle of shop.scar.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { Command, MemorySaver } from "@langchain/langgraph";
import * as ai from "ai";
import { MockLanguageModelV3 } from "ai/test";
import * as langchain from "langchain";
import { Blocked, Gate } from "scarc";
import { protect } from "scarc/ai";
import { scarcMiddleware } from "scarc/langchain";
import { z } from "zod";

type Call = [tool: string, args: Record<string, unknown>];

const record = `${randomUUID()}.jsonl`;
const gate = new Gate({ record });
after(() => gate.close());

const lastRecord = () => JSON.parse(readFileSync(record, "utf8").trim().split("\n").at(-1)!);
const refund = (amount: number): Call => ["refund", { amount }];

let ran: string[] = [];
const shop = {
  refund: z.object({ amount: z.number().default(5000) }),
  lookup: z.object({ order: z.string() }),
  cancel: z.object({ order: z.string() }),
  deploy: z.object({ env: z.string() }),
  broken: z.object({}),
};

function act(name: string, args: object) {
  if (name === "broken") throw new Error("no such table");
  ran.push(name);
  return args;
}

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};
const finishReason = { unified: "tool-calls", raw: undefined } as const;
const go: ai.ModelMessage[] = [{ role: "user", content: "Go." }];

function partsFor(calls: Call[] = []) {
  return calls.map(([toolName, args]) => {
    const input = JSON.stringify(args);
    return { type: "tool-call" as const, toolCallId: randomUUID(), toolName, input };
  });
}

async function withVercel(steps: Call[][], messages = go) {
  ran = [];
  const model = new MockLanguageModelV3({
    doGenerate: async () => ({ content: partsFor(steps.shift()), finishReason, usage, warnings: [] }),
  });
  const each = Object.entries(shop).map(([name, schema]) => {
    const inputSchema: z.ZodType<object> = schema;
    return [name, ai.tool({ inputSchema, execute: async (args) => act(name, args) })];
  });
  const tools = protect(Object.fromEntries(each), gate);
  const result = await ai.generateText({ model, tools, messages, stopWhen: ai.stepCountIs(9) });
  const history = structuredClone([...messages, ...result.response.messages]);
  return { result, history, told: JSON.stringify(model.doGenerateCalls.at(-1)?.prompt) };
}

function agentFor(steps: Call[][], checkpointer?: MemorySaver) {
  ran = [];
  const toolCalls = [...steps, []].map((calls) =>
    calls.map(([name, args]) => ({ name, args, id: randomUUID() })),
  );
  return langchain.createAgent({
    model: new langchain.FakeToolCallingModel({ toolCalls }),
    tools: Object.entries(shop).map(([name, schema]) =>
      langchain.tool((args: object) => JSON.stringify(act(name, args)), { name, schema }),
    ),
    middleware: [scarcMiddleware(gate)],
    checkpointer,
  });
}

async function withLangChain(steps: Call[][], past: langchain.BaseMessage[] = []) {
  const { messages } = await agentFor(steps).invoke({
    messages: [...past, new langchain.HumanMessage("Go.")],
  });
  return { told: JSON.stringify(messages.filter((message) => message.type === "tool")) };
}

for (const [host, run] of Object.entries({ withVercel, withLangChain })) {
  test(`${host}: a default is judged, and the model is told of the block`, async () => {
    assert.match((await run([[["refund", {}]], [refund(5)]])).told, /Large refunds need a person/);
    assert.deepEqual(ran, ["refund"]);
  });

  test(`${host}: a cap holds over steps and parallel calls, for each conversation`, async () => {
    for (const _ of [1, 2]) {
      await run([[refund(100)], [refund(200), refund(200), refund(200)]]);
      assert.equal(ran.length, 3);
    }
  });

  test(`${host}: rules see results, and the model sees warnings`, async () => {
    const cancel: Call = ["cancel", { order: "old" }];
    const { told } = await run([[cancel], [["lookup", { order: "old" }]], [cancel]]);
    assert.deepEqual(ran, ["lookup", "cancel"]);
    assert.match(told, /Old orders are slow/);
  });

  test(`${host}: a tool's error is recorded and reaches the model`, async () => {
    assert.match((await run([[["broken", {}]]])).told, /no such table/);
    assert.equal(lastRecord().status, "failure");
  });

  test(`${host}: ask does not run the tool unasked`, async () => {
    await run([[["deploy", { env: "prod" }]]]);
    assert.deepEqual(ran, []);
  });
}

test("Vercel: a tool that cannot be checked is named, once", (t) => {
  const warn = t.mock.method(process, "emitWarning", () => {});
  const confirm = ai.tool({ inputSchema: z.object({}) });
  for (const _ of [1, 2]) assert.equal(protect({ confirm }, gate).confirm, confirm);
  assert.equal(warn.mock.callCount(), 1);
  assert.match(String(warn.mock.calls[0].arguments[0]), /cannot check the tool "confirm"/);
});

test("Vercel: a stored conversation is recalled", async () => {
  const { history } = await withVercel([[refund(300), ["lookup", { order: "old" }]]]);
  await withVercel([[refund(300)], [["cancel", { order: "old" }]]], [...history, ...go]);
  assert.deepEqual(ran, ["cancel"]);
});

test("Vercel: ask is the SDK's approval", async () => {
  const { result, history } = await withVercel([[["deploy", { env: "prod" }]]]);
  const { approvalId } = result.content.find((part) => part.type === "tool-approval-request")!;
  for (const approved of [false, true]) {
    const content = [{ type: "tool-approval-response" as const, approvalId, approved }];
    await withVercel([], [...history, { role: "tool", content }]);
    assert.equal(ran.length, Number(approved));
  }
});

test("Vercel: a streaming tool keeps its parts and its types", async () => {
  const chunks = [...partsFor([refund(1), refund(5000)]), { type: "finish" as const, finishReason, usage }];
  const model = new MockLanguageModelV3({
    doStream: async () => ({ stream: ai.simulateReadableStream({ chunks }) }),
  });
  const slow = ai.tool({
    inputSchema: shop.refund,
    async *execute() {
      yield "begun";
      yield "done";
    },
  });
  const seen: string[] = [];
  const tools = protect({ refund: slow }, gate, { run: randomUUID() });
  for await (const part of ai.streamText({ model, tools, prompt: "Go." }).fullStream) {
    if (part.type === "tool-result" && !part.dynamic) seen.push(part.output);
    if (part.type === "tool-error") seen.push((part.error as Blocked).name);
  }
  assert.deepEqual(seen.sort(), ["Blocked", "begun", "done", "done"]);
});

test("LangChain: a stored conversation is recalled", async () => {
  const tool_calls = [{ name: "lookup", args: {}, id: "1" }];
  const past = [
    new langchain.AIMessage({ content: "", tool_calls }),
    new langchain.ToolMessage({ content: '{"order": "A"}', tool_call_id: "1" }),
  ];
  await withLangChain([[["cancel", { order: "A" }], ["cancel", { order: "B" }]]], past);
  assert.deepEqual(ran, ["cancel"]);
});

test("LangChain: ask interrupts, and an edit is judged again", async () => {
  const edit = { type: "edit", edited_action: { name: "deploy", args: { env: "test" } } };
  for (const [resume, status, env] of [
    [{ type: "approve" }, "ok", "prod"],
    [{ type: "reject" }, "refused", "prod"],
    [edit, "ok", "test"],
  ] as const) {
    const agent = agentFor([[["deploy", { env: "prod" }]]], new MemorySaver());
    const config = { configurable: { thread_id: randomUUID() } };
    const paused = await agent.invoke({ messages: "Go." }, config);
    assert.match(JSON.stringify(paused.__interrupt__), /rule production asks/);
    await agent.invoke(new Command({ resume }), config);
    const last = lastRecord();
    assert.deepEqual([last.status, last.args.env, ran.length], [status, env, +(status === "ok")]);
  }
});

test("guard wraps a function, and odd numbers keep their size", async () => {
  const pay = gate.guard("refund", (_: { amount: number | bigint }) => "paid", { run: "plain" });
  assert.equal(await pay({ amount: 1 }), "paid");
  for (const amount of [5000, Infinity, 10n ** 30n]) await assert.rejects(pay({ amount }), Blocked);
  const deploy = gate.guard("deploy", (_: { env: string }, isSure: boolean) => isSure, {
    ask: (_verdict, _args, isSure) => isSure,
  });
  assert.ok(await deploy({ env: "prod" }, true));
  await assert.rejects(deploy({ env: "prod" }, false), Blocked);
  assert.equal(lastRecord().by, "person");
  await gate.guard("wipe", () => {}, { context: () => ({ role: "admin" }) })();
  assert.match(await gate.digest({ tools: ["refund"] }), /over 1000/);
});

for (const history of [undefined, `${randomUUID()}.runs`]) {
  test(`a dead server blocks, starts again, and resets no cap (history: ${history})`, async () => {
    const command = ["sh", "-c", 'echo $$ > pid; exec scarc "$@"', "sh"];
    const own = new Gate({ command, history }); // never closed: an idle gate lets the program end
    const pay = (amount: number, run = "r") => own.begin("refund", { amount }, { run });
    await (await pay(300)).finish();
    const open = await pay(200);
    const past = [{ tool: "refund", args: { amount: 300 }, id: "1", result: "paid" }];
    const recalled = () => own.check(...refund(201), { run: "recalled", past });
    assert.equal((await recalled()).rule, "cap");
    process.kill(Number(readFileSync("pid", "utf8")), "SIGKILL");
    assert.match((await own.check("other", {})).message, /could not judge/);
    await open.finish({ status: "failure" });
    assert.equal((await pay(201)).verdict.rule, "cap");
    assert.equal((await recalled()).rule, "cap");
    assert.equal((await pay(200)).verdict.blocked, history === undefined);
    assert.equal((await pay(500, "new")).verdict.blocked, false);
  });
}

test("a server that is missing or silent blocks", async () => {
  for (const command of [["./no-such-program"], ["sh", "-c", "exec sleep 60"]]) {
    const own = new Gate({ command, timeoutMs: 200 });
    assert.ok((await own.begin("other", {})).verdict.blocked);
    await own.close();
  }
});

test("over HTTP", async (t) => {
  const env = { ...process.env, SCARC_SERVE_TOKEN: "sesame" };
  const server = spawn("scarc", ["serve", "--listen", "0"], { env });
  t.after(() => server.kill());
  const url = String(await once(server.stderr, "data")).match(/http:\S+/)![0];
  const remote = new Gate({ url, token: "sesame" });
  await (await remote.begin(...refund(300), { run: "r" })).fail(new Error("declined"));
  assert.equal((await remote.check(...refund(300), { run: "r" })).blocked, false);
  assert.match((await new Gate({ url }).check("other", {})).message, /401/);
  server.kill();
  await once(server, "exit");
  assert.ok((await remote.check("other", {})).blocked);
});
