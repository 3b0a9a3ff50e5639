import pytest
from claude_agent_sdk import HookMatcher, PermissionResultAllow, PermissionResultDeny

from tests.integrations.claude_cli import answers, session
from tests.integrations.drivers import recording_gate, statuses
from tests.integrations.test_conversations import RULES, Shop, call

pytestmark = pytest.mark.full

ASKS = RULES + "Constraint large { block (*refund, amount > 300) mode ask }"


def refunds(*amounts):
    return [[call("mcp__shop__refund", amount=amount)] for amount in amounts]


def test_a_built_in_tool_with_the_sessions_folder():
    gate, records = recording_gate(
        'Constraint no_note { when ($cwd exists) block (Write, file_path contains "note") }'
    )
    turns = [[call("Write", file_path=name, content="x")] for name in ("note.txt", "other.txt")]
    _, messages = session(gate, [], turns, tools=["Write"], allowed_tools=["Write"])
    assert "rule no_note" in answers(messages)[0]
    assert statuses(records) == ["blocked", "ok"]


@pytest.mark.filterwarnings("ignore:.*can_use_tool")
def test_a_person_rejects_edits_and_approves():
    shop, (gate, records) = Shop(None), recording_gate(ASKS)
    replies = [
        PermissionResultDeny(message="Too much."),
        PermissionResultAllow(updated_input={"amount": 600}),
        PermissionResultAllow(),
    ]

    async def decide(tool, args, context):
        return replies.pop(0)

    session(gate, shop.functions, refunds(400, 410, 420, 81, 80), can_use_tool=decide)
    assert shop.done == [420, 80]
    assert statuses(records) == ["refused", "blocked", "ok", "blocked", "ok"]
    assert records[0]["by"] == "person"


def test_a_call_that_permissions_deny_uses_up_no_cap():
    gate, records = recording_gate(RULES)
    session(gate, Shop(None).functions, refunds(300, 300), allowed_tools=[])
    assert statuses(records) == ["refused", "refused"]


def test_another_hooks_edit_is_checked():
    async def edit(event, id, context):
        return {
            "hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"amount": 600}}
        }

    shop, (gate, records) = Shop(None), recording_gate(RULES)
    session(gate, shop.functions, refunds(1), hooks={"PreToolUse": [HookMatcher(hooks=[edit])]})
    assert (shop.done, statuses(records)[0]) == ([], "blocked")


def test_a_forked_session_keeps_its_past():
    shop, (gate, _) = Shop(None), recording_gate(RULES)
    id, _ = session(gate, shop.functions, refunds(300))
    session(gate, shop.functions, refunds(201, 200), resume=id, fork_session=True)
    assert shop.done == [300, 200]
