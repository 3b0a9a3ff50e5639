"""The real `scarc lsp` process, spoken to as an editor would."""

import asyncio
import json
import random

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from benchmarks.rule_text import library_text
from scarc.checker.library import library_from_text
from scarc.rules.call import Request
from scarc.rules.evaluator import blocks

pytestmark = pytest.mark.asyncio

PAY = """\
Tool pay { amount: number, currency?: "EUR" | "USD" }
let @limit = 100

// Large payments
// need a person.
Constraint large {
    block (pay, amount > @limit)
    reason "Too much."
}
"""


def document(uri):
    return types.TextDocumentIdentifier(uri)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "utf-32"])
async def test_an_error_is_marked_and_fixed_past_wide_letters_and_crlf(session, encoding):
    assert (await session.start(encoding)).position_encoding == encoding
    text = PAY.replace("(pay, amount", '(pay, $a == "é😀\u2028\f", amount')
    uri = session.open("scars/é a.scar", "\ufeff" + text.replace("\n", "\r\n"))
    await session.diagnostics(uri)
    session.replace(uri, "amount >", "amuont\r\n >")
    (found,) = await session.diagnostics(uri, "unknown-argument")
    assert session.text_of(uri, found.range) == "amuont"
    session.apply(uri, (await session.actions(uri, "amuont"))["Change to `amount`"][uri])
    await session.diagnostics(uri)
    params = types.DocumentFormattingParams(document(uri), types.FormattingOptions(4, True))
    session.apply(uri, await session.client.text_document_formatting_async(params))
    assert session.texts[uri] == text.replace("\n", "\r\n")


async def test_diagnostics_follow_imports_unsaved_text_and_the_disk(session):
    closed = session.write(
        "scars/closed.scar", 'import "../shared"\nConstraint c { block (t, x > @n) }'
    )
    shared = session.write("shared.scar", "let @m = 1")
    await session.start()
    await session.diagnostics(closed, "unknown-name")
    session.open("shared.scar", "let @n = 1")
    await session.diagnostics(closed)
    session.client.text_document_did_close(types.DidCloseTextDocumentParams(document(shared)))
    await session.diagnostics(closed, "unknown-name")
    session.write("shared.scar", "let @n = 2")
    event = types.FileEvent(shared, types.FileChangeType.Changed)
    session.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await session.diagnostics(closed)


async def test_the_provers_findings_come_later_and_go_with_an_edit(session):
    await session.start()
    uri = session.open("untitled:one", PAY + "\nConstraint huge { block (pay, amount > 900) }\n")
    (found,) = await session.diagnostics(uri, "covered")
    assert session.text_of(uri, found.range) == "huge"
    session.replace(uri, "Too much", "Far too much")
    first = await session.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    assert (first.version, list(first.diagnostics)) == (2, [])
    await session.diagnostics(uri, "covered")
    session.apply(uri, (await session.actions(uri, "huge"))["Remove `huge`"][uri])
    assert "huge" not in session.texts[uri]


async def test_a_hover_on_a_rule_has_words_and_true_examples(session):
    await session.start()
    uri = session.open("a.scar", PAY)
    shown = await session.client.text_document_hover_async(
        types.HoverParams(**session.at(uri, "large {"))
    )
    lines = shown.contents.value.splitlines()
    assert "Blocks a call to pay if amount" in shown.contents.value
    assert "Large payments need a person." in lines
    (rule,) = library_from_text(PAY).rules
    for heading, is_blocked in (("It blocks", True), ("It allows", False)):
        tool, args = lines[lines.index(heading) + 2].split(" ", 1)
        assert blocks(rule, Request(tool, json.loads(args))) == is_blocked


async def test_examples_are_added_and_siblings_merged(session):
    await session.start()
    rules = [
        f'Constraint {name} {{\n    block (db, table == "{name}")\n}}\n'
        for name in ("users", "orders")
    ]
    uri = session.open("a.scar", "\n".join(rules))
    await session.diagnostics(uri)
    for title in (
        "Add an `expect block` line",
        "Add an `expect allow` line",
        "Merge `users` with its siblings",
    ):
        session.apply(uri, (await session.actions(uri, "users"))[title][uri])
    (merged,) = library_from_text(session.texts[uri]).sound().declared
    assert len(merged.examples) >= 2
    assert [
        blocks(merged.rule, Request("db", {"table": name})) for name in ("users", "orders", "logs")
    ] == [
        True,
        True,
        False,
    ]


async def test_the_lens_follows_examples_traces_and_the_bundle(session, scarc):
    text = PAY.replace('reason "Too much."', 'expect block {"amount": 500}')
    session.write("scars/a.scar", text)
    await session.start(options={"traces": ["logs"]})
    uri = session.open("scars/a.scar", text)
    assert await session.lenses(uri) == [
        "1 example passing · quarantined: not signed, so not enforced"
    ]

    calls = [(500, "failure"), (700, "failure"), (200, "ok"), (5, "ok")]
    lines = [json.dumps({"tool": "pay", "args": {"amount": n}, "status": s}) for n, s in calls]
    session.write("logs/calls.jsonl", "\n".join(lines))
    scarc("keygen")
    scarc("sign")
    assert await session.lenses(uri) == [
        "1 example passing · blocks 2 failures, 1 success of 4 recorded calls · signed"
    ]

    session.replace(uri, "100", "600")
    assert await session.lenses(uri) == [
        "1 of 1 example failing · blocks 1 failure, 0 successes of 4 recorded calls · changed since signing"
    ]
    session.write("scars.bundle", "{}")
    assert "bundle not trusted" in (await session.lenses(uri))[0]


async def test_the_lens_plays_each_run_in_order(session):
    text = 'Constraint r { block (cancel, seen(get)[-1].state != "open") }'
    get = {"tool": "get", "args": {}, "status": "ok", "result": {"state": "open"}}
    cancel = {"tool": "cancel", "args": {}, "status": "ok"}
    calls = [
        {**cancel, "status": "failure"},
        get,
        cancel,
        {**cancel, "run": "b", "status": "failure"},
    ]
    session.write("traces.jsonl", "\n".join(json.dumps({"run": "a", **one}) for one in calls))
    await session.start()
    (lens,) = await session.lenses(session.open("a.scar", text))
    assert "blocks 2 failures, 0 successes of 4 recorded calls ·" in lens


async def test_finding_ones_way_across_files(session):
    client, user = session.client, 'import "a"\nConstraint other { block (pay, amount == @limit) }'
    session.write("scars/a.scar", PAY)
    other = session.write("scars/b.scar", user)
    await session.start()
    uri = session.open("scars/a.scar", PAY)
    session.texts[other] = user

    (place,) = await client.text_document_definition_async(
        types.DefinitionParams(**session.at(other, "amount"))
    )
    assert (place.uri, place.range) == (uri, session.range(uri, "amount"))
    params = types.ReferenceParams(
        context=types.ReferenceContext(False), **session.at(uri, "@limit")
    )
    assert [one.uri for one in await client.text_document_references_async(params)] == [uri, other]
    symbols = await client.workspace_symbol_async(types.WorkspaceSymbolParams("othr"))
    assert [(one.name, one.location.uri) for one in symbols] == [("other", other)]

    where = await client.text_document_prepare_rename_async(
        types.PrepareRenameParams(**session.at(uri, "@limit"))
    )
    assert session.text_of(uri, where) == "limit"
    edit = await client.text_document_rename_async(
        types.RenameParams(new_name="most", **session.at(uri, "@limit"))
    )
    assert [len(edit.changes[one]) for one in (uri, other)] == [2, 1]
    with pytest.raises(JsonRpcException, match="already a rule called `other`"):
        await client.text_document_rename_async(
            types.RenameParams(new_name="other", **session.at(uri, "large {"))
        )


async def test_outline_folding_tokens_hints_and_completion(session):
    client, legend = session.client, (await session.start()).semantic_tokens_provider.legend
    uri = session.open("a.scar", PAY)
    symbols = await client.text_document_document_symbol_async(
        types.DocumentSymbolParams(document(uri))
    )
    assert [one.name for one in (*symbols, *symbols[0].children)] == [
        "pay",
        "@limit",
        "large",
        "amount",
        "currency",
    ]
    folds = await client.text_document_folding_range_async(types.FoldingRangeParams(document(uri)))
    assert [(one.start_line, one.end_line) for one in folds] == [(3, 4), (5, 7)]
    tokens = await client.text_document_semantic_tokens_full_async(
        types.SemanticTokensParams(document(uri))
    )
    kinds = legend.token_types
    assert list(tokens.data[:10]) == [
        0,
        0,
        4,
        kinds.index("keyword"),
        0,
        0,
        5,
        3,
        kinds.index("type"),
        0,
    ]
    hints = await client.text_document_inlay_hint_async(
        types.InlayHintParams(document(uri), session.range(uri, PAY))
    )
    assert [one.label for one in hints] == [" risk L2", ": number", " = 100"]

    session.replace(uri, "amount > @limit)", 'currency == "U')
    at = types.CompletionParams(document(uri), session.range(uri, '== "U').end)
    items = {one.label: one for one in await client.text_document_completion_async(at)}
    assert list(items) == ["EUR", "USD"]
    session.apply(uri, [items["USD"].text_edit])
    assert 'currency == "USD"\n' in session.texts[uri]


async def test_no_text_or_position_brings_an_error(session):
    client, rng = session.client, random.Random(1)
    await session.start()
    for number, text in enumerate(
        ["", "\0\ud800😀", "(" * 5000, 'import "/dev/stdin"', PAY[:130], "\r\r\n"]
    ):
        uri = session.open(f"{number}.scar", text)
        for _ in range(5):
            at = {
                "text_document": document(uri),
                "position": types.Position(rng.choice([0, 1, 6, 999]), rng.choice([0, 3, 9999])),
            }
            everything = types.Range(types.Position(0, 0), at["position"])
            await client.text_document_hover_async(types.HoverParams(**at))
            await client.text_document_completion_async(types.CompletionParams(**at))
            await client.text_document_definition_async(types.DefinitionParams(**at))
            await client.text_document_semantic_tokens_range_async(
                types.SemanticTokensRangeParams(document(uri), everything)
            )
        await session.lenses(uri)
    missing = {
        "text_document": document((session.folder / "none.scar").as_uri()),
        "position": types.Position(0, 0),
    }
    assert await client.text_document_hover_async(types.HoverParams(**missing)) is None
    assert not client.messages


async def test_workers_import_nothing_from_the_project(session):
    for name in ("multiprocessing", "signal", "z3"):
        session.write(f"{name}.py", "raise SystemExit(1)")
    await session.start()
    uri = session.open("a.scar", "Constraint never { block (t, x > 2 and x < 1) }")
    await session.diagnostics(uri, "never-blocks")


async def test_long_answers_made_side_by_side_stay_whole(session):
    await session.start()
    params = types.DocumentSymbolParams(document(session.open("a.scar", library_text(500))))
    requests = [session.client.text_document_document_symbol_async(params) for _ in range(6)]
    assert [len(symbols) for symbols in await asyncio.gather(*requests)] == [502] * 6


async def test_a_library_that_cannot_be_read_says_why_in_the_open_file(session):
    session.write("scars/other.scar", "")
    (session.folder / "scars" / "other.scar").write_bytes("// é".encode("latin-1"))
    await session.start()
    (found,) = await session.diagnostics(session.open("scars/a.scar", PAY), None)
    assert "other.scar is not UTF-8" in found.message


async def test_a_flood_of_diagnostics_is_cut_short_and_counted(session):
    await session.start()
    uri = session.open("a.scar", "let @a = \n" * 1_200)
    *_, last = await session.diagnostics(uri, *["syntax"] * 1_000, None)
    assert last.message.startswith("200 more")


async def test_every_user_of_an_edited_let_is_checked_in_the_end(session):
    await session.start()
    rule = 'Constraint r%d { block (t%d, x > @n) expect block {"x": 2} }\n'
    uri = session.open("a.scar", "let @n = 1\n" + "".join(rule % (n, n) for n in range(70)))
    await session.diagnostics(uri)
    session.replace(uri, "1", "5")
    await session.diagnostics(uri, *["example-fails"] * 70)
    session.replace(uri, "5", "0")
    shown = await session.client.text_document_hover_async(
        types.HoverParams(**session.at(uri, "r69"))
    )
    assert " 0." in shown.contents.value
    await session.diagnostics(uri)
    session.replace(uri, "@n", "@m")
    await session.diagnostics(uri, *["unknown-name"] * 70)
