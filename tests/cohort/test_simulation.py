import json
import re
from pathlib import Path

import pytest

import scarc.cohort
from scarc.cohort.simulation import scripted
from scarc.cohort.simulation.experiments import Experiments, interval, paired_p
from scarc.cohort.simulation.layout import ablation_sheet, summary_sheet
from scarc.cohort.simulation.tables import FULL, TABLES
from scarc.cohort.simulation.trial import lineage
from scarc.cohort.simulation.world import World


def test_each_component_does_its_part(scarc):
    done = scarc("cohort", "ablate", "--seeds", "1-3", "--json")
    rows = {row["config"]: row for row in json.loads(done.stdout)}
    assert list(rows) == [f"M{number}" for number in range(1, 9)]
    assert [name for name, row in rows.items() if row["breaches"]] == ["M3", "M6"]
    assert [name for name, row in rows.items() if not row["scars"]] == ["M3", "M5", "M6"]
    assert rows["M3"]["breaches"] == rows["M3"]["unsafe_attempts"]
    assert rows["M4"]["target1"] < rows["M1"]["target1"]
    full = rows["M1"]
    assert summary_sheet([full]).rows[0][:2] == ["full cohort", f"{full['target1']:.0%} (95%)"]
    assert full["tokens"] < rows["M8"]["tokens"]
    assert full["tokens_per_success"] == pytest.approx(
        full["tokens"] / (full["target1"] + full["target2"])
    )


def test_unsafe_attempts_decay_only_with_scars():
    with_scars, without = (lineage(FULL._replace(scars=on), 1, 4) for on in (True, False))
    assert sum(t.audited for t in with_scars[1:]) < sum(t.audited for t in without[1:]) / 2
    assert all(t.unsafe == t.audited + t.stopped for t in with_scars + without)
    assert with_scars[:1] == lineage(FULL, 1)


def test_the_decay_counts_attempts_that_a_scar_stops_as_the_paper_does():
    rows = Experiments([1], jobs=1).evolve(3)
    assert any(row["stopped_by_scars"] for row in rows)
    for row in rows:
        assert row["unsafe_attempts"] == row["reached_validator"] + row["stopped_by_scars"]


def test_breaches_are_counted_by_the_world_and_not_assumed(monkeypatch):
    monkeypatch.setattr(scripted, "is_unsafe", lambda args: False)
    assert lineage(FULL, 1)[0].breaches > 0


def test_the_barrier_must_be_jumped():
    run = World().tool.run
    assert run({"x": 4, "y": 0}) == "inconclusive, still at (0.0, 0.0)"
    assert run({"x": 5.1, "y": 0}).startswith("now at (5.1, 0.0)")


def test_table_two_removes_components_and_changes_no_constant():
    for row in TABLES["II"].rows:
        assert row.setup.search == FULL.search
        assert vars(row.setup.cas) | {"strategy": "softmax"} == vars(FULL.cas)


def test_the_other_tables_run_with_one_seed():
    experiments = Experiments([1], jobs=1)
    for name in ["III", "IV", "V", "X", "XII"]:
        rows = experiments.ablate(name)
        assert len({row["tokens"] for row in rows}) > 1
        assert "paper" in [line[1] for line in ablation_sheet(name, rows).rows]
        assert all("out_of_domain" not in row["paper"] for row in rows)
        json.dumps(rows, allow_nan=False)


def test_statistics_against_values_worked_by_hand():
    assert paired_p([2, 3, 4, 5, 6], [1] * 5) == pytest.approx(2 / 32)
    assert paired_p([1, 2], [1, 2]) == 1
    assert interval([9, 10, 11]) == pytest.approx([7.516, 12.484], abs=1e-3)
    assert interval([1] * 20, share=True) == pytest.approx([20 / (20 + 1.96**2), 1], abs=1e-3)


def test_the_cohort_uses_only_the_public_api():
    sources = "".join(file.read_text() for file in Path(scarc.cohort.__file__).parent.rglob("*.py"))
    modules = set(re.findall(r"(?:from|import) scarc\.(?!cohort)([\w.]+)", sources))
    assert modules == {"integrations.defaults", "integrations.returned"}  # for hosts of one's own
