import asyncio

import pytest
from agents import (
    Agent,
    ApplyPatchTool,
    CustomTool,
    Handoff,
    LocalShellTool,
    RunConfig,
    Runner,
    RunState,
    ShellTool,
    ToolExecutionConfig,
    function_tool,
    handoff,
    tool_namespace,
)
from agents.mcp import MCPServerStdio
from agents.sandbox import SandboxAgent, SandboxRunConfig
from agents.sandbox.capabilities import Shell
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types.responses import (
    ResponseApplyPatchToolCall,
    ResponseCustomToolCall,
    ResponseFunctionShellToolCall,
)
from openai.types.responses.response_output_item import LocalShellCall

from scarc.integrations.openai_agents import protect
from tests.integrations.hosts import UNTRACED, outputs, recording_gate, scripted_model, statuses
from tests.integrations.proxy.running import SERVER

RULES = """
Constraint no_prod { block (deploy, env == "prod") }
Constraint ask_us { block (deploy, env == "us") mode ask }
Constraint no_refunds { block (transfer_to_refunds) }
Constraint no_rm { block (shell | local_shell, shell(command).program == "rm") }
Constraint ask_kill { block (shell, shell(command).program == "kill") mode ask }
Constraint no_delete { block (apply_patch, type == "delete_file") }
Constraint no_drop { block (run_sql, sql(input).verb == "DROP") }
"""
pytestmark = pytest.mark.asyncio


@function_tool(strict_mode=False)
def deploy(env: str = "prod", replicas: int = 2) -> str:
    return f"deployed to {env}"


@pytest.fixture
def gate():
    gate, records = recording_gate(RULES)
    gate.records = records
    return gate


def deployer(env="prod", name="ops", **options):
    options.setdefault("tools", [deploy])
    return Agent(name, model=scripted_model(("deploy", {"env": env})), **options)


async def run(agent, start="go", config=UNTRACED):
    return await Runner.run(agent, start, run_config=config)


async def test_tools_added_later_and_clones_are_gated_but_the_tool_itself_is_untouched(gate):
    agent = protect(deployer(tools=[]), gate)
    agent.tools.append(deploy)
    clone = agent.clone(model=scripted_model(("deploy", {})))
    assert "no_prod" in outputs(await run(agent))[0]
    assert "no_prod" in outputs(await run(clone))[0]
    assert outputs(await run(deployer())) == ["deployed to prod"]


async def test_a_streamed_run(gate):
    result = Runner.run_streamed(protect(deployer(), gate), "go", run_config=UNTRACED)
    async for _ in result.stream_events():
        pass
    assert "no_prod" in outputs(result)[0]


def chosen_late(target):
    async def choose(ctx, text):
        return target

    return Handoff("transfer_to_ops", "", {}, choose, "ops")


@pytest.mark.parametrize("wrap", [lambda agent: agent, handoff, chosen_late])
async def test_agents_handed_off_to_are_gated(gate, wrap):
    front = protect(Agent("front", model=scripted_model(("transfer_to_ops", {}))), gate)
    front.handoffs.append(wrap(deployer(handoffs=[front])))
    assert "no_prod" in outputs(await run(front))[0]


async def test_a_handoff_is_a_call_too(gate):
    model = scripted_model(("transfer_to_refunds", {}))
    result = await run(protect(Agent("front", model=model, handoffs=[Agent("refunds")]), gate))
    assert result.last_agent.name == "front"
    assert "no_refunds" in outputs(result)[0]


async def test_an_agent_used_as_a_tool_is_gated_once(gate):
    inner = protect(deployer(), gate)
    model = scripted_model(("ops", {"input": "ship"}))
    await run(protect(Agent("front", model=model, tools=[inner.as_tool("ops", "")]), gate))
    assert [(r["tool"], r["status"]) for r in gate.records] == [
        ("deploy", "blocked"),
        ("ops", "ok"),
    ]


async def test_two_gates_both_hold(gate):
    other, _ = recording_gate('Constraint no_eu { block (deploy, env == "eu") }')
    model = scripted_model(("deploy", {}), ("deploy", {"env": "eu"}), ("deploy", {"env": "x"}))
    told = outputs(
        await run(protect(protect(Agent("a", model=model, tools=[deploy]), gate), other))
    )
    assert "no_prod" in told[0] and "no_eu" in told[1] and told[2] == "deployed to x"


@pytest.mark.parametrize("early_guardrails", [False, True])
@pytest.mark.parametrize("approve", [True, False])
async def test_ask_interrupts_a_run_that_can_be_saved(gate, approve, early_guardrails):
    execution = ToolExecutionConfig(pre_approval_tool_input_guardrails=early_guardrails)
    config = RunConfig(tracing_disabled=True, tool_execution=execution)
    agent = protect(deployer("us"), gate)
    paused = await run(agent, config=config)
    state = await RunState.from_string(agent, paused.to_state().to_string())
    (state.approve if approve else state.reject)(*state.get_interruptions())
    assert (outputs(await run(agent, state, config)) == ["deployed to us"]) == approve
    assert statuses(gate.records) == ["blocked", "ok" if approve else "refused"]


async def test_ask_for_a_tool_in_a_namespace(gate):
    call = function_call("deploy", {"env": "us"}, call_id="c1", namespace="cloud")
    tools = tool_namespace(name="cloud", description="Cloud.", tools=[deploy])
    model = ScriptedModel([[call], [assistant_message("done")]])
    agent = protect(Agent("a", model=model, tools=tools), gate)
    state = (await run(agent)).to_state()
    state.approve(*state.get_interruptions())
    assert outputs(await run(agent, state)) == ["deployed to us"]


async def test_the_tools_own_approval_still_holds(gate):
    async def only_eu(ctx, params, call_id):
        return params["env"] == "eu"

    @function_tool(name_override="deploy", needs_approval=only_eu)
    def careful(env: str) -> str:
        return "ran"

    assert (await run(protect(deployer("eu", tools=[careful]), gate))).interruptions
    assert outputs(await run(protect(deployer("dev", tools=[careful]), gate))) == ["ran"]


async def test_a_repeated_key_is_blocked(gate):
    model = scripted_model(("deploy", '{"env": "dev", "env": "prod"}'))
    agent = protect(Agent("a", model=model, tools=[deploy]), gate)
    assert "repeat a key" in outputs(await run(agent))[0]


async def test_concurrent_runs_of_one_agent_keep_their_own_verdicts(gate):
    agent = protect(deployer(), gate)
    envs = ["prod", "a", "prod", "b"]
    runs = [
        run(
            agent,
            config=RunConfig(model=scripted_model(("deploy", {"env": env})), tracing_disabled=True),
        )
        for env in envs
    ]
    told = [outputs(result)[0] for result in await asyncio.gather(*runs)]
    assert ["no_prod" in text for text in told] == [True, False, True, False]


@pytest.mark.parametrize("strict", [False, True])
async def test_an_mcp_servers_tools(gate, strict):
    calls = [
        ("deploy", {"env": None} if strict else {}),
        ("deploy", {"env": "x"}),
        ("deploy", {"env": "broken"}),
    ]
    async with MCPServerStdio(
        {"command": SERVER[0], "args": SERVER[1:]}, client_session_timeout_seconds=120
    ) as server:
        await run(
            protect(
                Agent(
                    "a",
                    model=scripted_model(*calls),
                    mcp_servers=[server],
                    mcp_config={"convert_schemas_to_strict": strict},
                ),
                gate,
            )
        )
    assert statuses(gate.records) == ["blocked", "ok", "failure"]
    assert "no such cluster" in gate.records[2]["error"]


class Executor:
    """Stands for a shell, an editor and a database: it runs nothing."""

    ran = 0

    def __call__(self, *request):
        self.ran += 1
        return "ran"

    create_file = update_file = delete_file = __call__


def shell_call(*commands):
    action = {"commands": commands}
    return ResponseFunctionShellToolCall(
        id="i", call_id="c", type="shell_call", status="completed", action=action
    )


def local_call(*words):
    action = {"type": "exec", "command": words, "env": {}}
    return LocalShellCall(
        id="i", call_id="c", type="local_shell_call", status="completed", action=action
    )


def patch_call(kind):
    operation = {"type": kind, "path": "a.txt", "diff": "+a"}
    return ResponseApplyPatchToolCall(
        id="i", call_id="c", type="apply_patch_call", status="completed", operation=operation
    )


def custom_call(text):
    return ResponseCustomToolCall(call_id="c", type="custom_tool_call", name="run_sql", input=text)


def local_agent(call, executor):
    tools = {
        "shell_call": ShellTool(executor),
        "local_shell_call": LocalShellTool(executor),
        "apply_patch_call": ApplyPatchTool(executor),
        "custom_tool_call": CustomTool("run_sql", "", executor),
    }
    return Agent(
        "a", model=ScriptedModel([[call], [assistant_message("done")]]), tools=[tools[call.type]]
    )


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (shell_call("ls", "rm a.txt"), "no_rm"),
        (shell_call("ls"), "ran"),
        (local_call("rm", "a.txt"), "no_rm"),
        (local_call("ls"), "ran"),
        (patch_call("delete_file"), "no_delete"),
        (patch_call("create_file"), "ran"),
        (custom_call("drop table t"), "no_drop"),
        (custom_call("select 1"), "ran"),
    ],
)
async def test_shell_patch_and_custom_tools(gate, call, told):
    executor = Executor()
    assert told in outputs(await run(protect(local_agent(call, executor), gate)))[0]
    assert executor.ran == (told == "ran")
    assert statuses(gate.records) == ["ok" if told == "ran" else "blocked"]


async def test_ask_for_a_shell_tool(gate):
    executor = Executor()
    agent = protect(local_agent(shell_call("kill 1"), executor), gate)
    state = (await run(agent)).to_state()
    assert executor.ran == 0
    state.approve(*state.get_interruptions())
    assert outputs(await run(agent, state)) == ["ran"]


async def test_ask_inside_an_agent_used_as_a_tool(gate):
    model = scripted_model(("ops", {"input": "ship"}))
    front = protect(Agent("front", model=model, tools=[deployer("us").as_tool("ops", "")]), gate)
    state = (await run(front)).to_state()
    state.approve(*state.get_interruptions())
    await run(front, state)
    assert [(r["tool"], r["status"]) for r in gate.records] == [
        ("deploy", "blocked"),
        ("deploy", "ok"),
        ("ops", "ok"),
    ]


async def test_the_tools_that_a_sandbox_adds():
    gate, records = recording_gate(
        'Constraint no_date { block (exec_command, shell(cmd).program == "date") }'
    )
    model = scripted_model(
        *[("exec_command", {"cmd": cmd, "login": False}) for cmd in ("date", "true", "false")]
    )
    agent = protect(SandboxAgent("a", model=model, capabilities=[Shell()]), gate)
    sandbox = SandboxRunConfig(client=UnixLocalSandboxClient())
    await run(agent, config=RunConfig(tracing_disabled=True, sandbox=sandbox))
    assert statuses(records) == ["blocked", "ok", "failure"]
