import gzip
import json
import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fuzz.traces import places, seeds, target
from scarc.errors import InputError
from scarc.traces import records
from scarc.traces.read import ReadReport, read_part, read_traces, trace_parts
from tests.traces.logs import asks, flat, lines, read, read_text

RECORDS = [flat("ls é\u2028"), flat("x" * 9000, "failure", error="no"), flat("pwd")]
CLEAN = lines(*RECORDS)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.replace("\n", ""),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\ufeff"),
        CLEAN.replace('"ok"', '"OK"').replace('"failure"', '" Failure"'),
        "".join(json.dumps(record, indent=2, ensure_ascii=False) for record in RECORDS),
        "".join(f"2026-01-01 INFO {json.dumps(record)}\r" for record in RECORDS),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent="\t"),
        json.dumps({"calls": RECORDS}, indent=1),
        gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode()),
    ],
    ids=range(14),
)
def test_files_as_people_save_them(saved):
    calls, report = read_text(saved)
    assert (calls, report.skipped) == (read(*RECORDS), 0)


@pytest.mark.parametrize(
    ("broken", "why"),
    [
        (b'{"tool": "Bash", "args": {"command": "cut', "broken JSON"),
        (b'{"tool": "Bash", "args":', "broken JSON"),
        (b'and": "x"}, "context": {"a": 1}}', "broken JSON"),
        (b"a warning", "not JSON"),
        (b'{"tool": "caf\xe9", "args": {}}', "not UTF-8 text"),
        (b'{"tool": "a"}', "not a call"),
        (b'{"tool": 5, "args": {}}', "not a name"),
        (b'{"tool": "a", "args": {}, "status": "fine?"}', "the status is none of"),
        (b'{"tool": "a", "args": {"a": ' + b"[" * 100 + b"]" * 100 + b"}}", "limit of 100 levels"),
        (b'{"a": ' * 200_000, "nested too deeply"),
    ],
    ids=range(10),
)
def test_broken_line_is_skipped_and_placed(broken, why):
    calls, report = read_text(b"\n".join([CLEAN.encode(), broken, CLEAN.encode()]))
    assert (len(calls), report.skipped) == (6, 1)
    assert report.first_skipped.startswith("standard input:5: ") and why in report.first_skipped


@pytest.mark.parametrize(
    "text", [CLEAN[:-9], json.dumps(RECORDS)[:-9], json.dumps(RECORDS[:2])[:-1]], ids=range(3)
)
def test_log_that_is_cut_off(text):
    calls, report = read_text(text)
    assert (len(calls), report.skipped) == (2, 1) and "cut off" in report.first_skipped


def test_gzip_that_is_cut_off():
    packed = gzip.compress(lines(*(flat(str(n)) for n in range(3000))).encode())
    calls, report = read_text(packed[: len(packed) // 2])
    assert 1000 < len(calls) < 3000 and report.skipped == 1 and "gzip" in report.first_skipped


def test_values_that_only_python_writes():
    calls, _ = read_text(
        '{"tool": "a", "args": {"x": Infinity, "y": "\\ud800", "z": "two\nlines"}}\n'
    )
    assert calls[0].args == {"x": float("inf"), "y": "\ud800", "z": "two\nlines"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b" []\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (b"Dear diary\n", "not a trace"),
        (b'{"name": "app", "version": "1.0"}', "no format that scarc reads"),
        (b"[" * 100_000, "past the limit"),
        (gzip.compress(b"\n" * (40 << 20)), "past the limit of 700 times"),
    ],
    ids=range(9),
)
def test_bad_file_exits_2_with_one_message(scarc, project, content, message):
    if content is not None:
        (project / "é.json").write_bytes(content)
    done = scarc("traces", "é.json", code=2)
    assert message in done.stderr and "é.json" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("command", [["traces"], ["compile", "-o", "-"]])
def test_an_empty_file_among_others_is_passed_over(scarc, project, command):
    (project / "a.jsonl").write_text(CLEAN)
    (project / "b.jsonl").touch()
    (project / "c.jsonl").touch()
    assert "b.jsonl is empty" in scarc(*command, "b.jsonl", "a.jsonl").stderr
    assert "is empty" in scarc(*command, "b.jsonl", "c.jsonl", code=2).stderr


def test_record_past_the_limit(monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_CHARACTERS", 1 << 20)
    with pytest.raises(InputError, match="line 4 is past the limit of 1 MiB"):
        read_text(CLEAN + '{"a": "' + "x" * (2 << 20))
    assert len(read_text(json.dumps(RECORDS * 300))[0]) == 900  # an array is no record


def test_folder_with_stray_files(tmp_path):
    (tmp_path / "días").mkdir()
    (tmp_path / "días" / "a.jsonl.1").write_text(CLEAN)
    (tmp_path / "README.md").write_text("For example:\n" + CLEAN)
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0")
    report = ReadReport()
    assert len(list(read_traces([tmp_path, tmp_path / "días"], report))) == 3
    assert len(report.strays) == 3
    (tmp_path / "días" / "a.jsonl.1").unlink()
    with pytest.raises(InputError, match="holds no traces"):
        list(read_traces(tmp_path))


def test_parts_give_what_the_whole_does(tmp_path):
    pair = lines({"tool": "a", "args": {}}, {"status": "FAILURE"})
    (tmp_path / "big.jsonl").write_text((CLEAN + pair) * 20 + "broken\n" + CLEAN * 20)
    (tmp_path / "chat.jsonl").write_text(lines(*(asks(str(n), {}) for n in range(99))))
    whole, total, calls = ReadReport(), ReadReport(), []
    parts = trace_parts(tmp_path, size=1000)
    for part in pickle.loads(pickle.dumps(parts)):
        report = ReadReport()
        calls += read_part(part, report)
        total.add(report)
    assert len(parts) > 10 and calls == list(read_traces(tmp_path, whole))
    assert (total.skipped, total.first_skipped, total.files) == (1, whole.first_skipped, 2)


def test_command_prints_the_flat_form_and_no_escape_code(scarc):
    record = flat("\x1b[2J \x9b2J \u202e PGPASSWORD=hunter22")
    done = scarc("traces", "-", stdin=lines(record) + "oops\n")
    assert json.loads(done.stdout) == record | {"run": "-"} and done.stdout.isascii()
    assert "Read 1 call and 0 failures" in done.stderr and "standard input:2" in done.stderr
    assert "hunter22" not in scarc("traces", "--scrub", "-", stdin=lines(record)).stdout


@given(st.sampled_from(seeds()), st.binary(max_size=4), st.integers(0, 2000), st.integers(0, 9))
def test_damaged_bytes_never_raise_anything_but_input_errors(seed, noise, at, length):
    target(seed[: at % len(seed)] + noise + seed[at % len(seed) + length :])


def test_any_member_of_any_format_may_be_of_the_wrong_type():
    wrong = [None, True, -1, 1e308, "", "{", [], [None], [[]], [{}], {}, {"a": []}]
    rng = random.Random(0)
    for seed in seeds():
        log = [json.loads(line) for line in seed.splitlines()]
        for holder, key in list(places(log)):
            right = holder[key]
            for holder[key] in rng.sample(wrong, 6):
                target(lines(*log).encode())
            holder[key] = right


@pytest.mark.parametrize(("code", "status"), [("1", "failure"), (2.0, "failure"), ("0", "ok")])
def test_an_exit_code_counts_however_an_export_spells_it(code, status):
    state = {"status": "completed", "input": {}, "metadata": {"exit": code}}
    item = {"id": "2", "type": "command_execution", "command": "a", "exit_code": code}
    for record in [
        {"tool": "a", "args": {}, "result": {"exit_code": code}},
        {"type": "tool", "tool": "a", "callID": "1", "state": state},
        {"type": "item.completed", "item": item},
    ]:
        assert [call.status for call in read(record)] == [status]


def test_a_time_is_read_from_a_number_in_quotes_and_reported_if_it_cannot_be():
    calls, report = read_text(lines(flat("a", time="1769853600.5"), flat("b", time="31/01/2026")))
    assert calls[0].time == "2026-01-31T10:00:00.500Z"
    assert "The time of 1 call is neither ISO 8601" in report.warnings()[0]


def test_a_mistake_in_an_indented_file_is_reported_at_its_own_line():
    text = json.dumps({"messages": [1, 2], "model": "a"}, indent=2).replace("2\n", "2 3\n")
    with pytest.raises(InputError, match="line 4: broken JSON"):
        read_text(text)
