"""In a process of its own, since OpenTelemetry's providers can be set only once."""

import json
import subprocess
import sys

from tests.trust.world import rule

PROGRAM = """
import json, sys
from scarc import Gate

gate = Gate.load("scars.bundle")
gate.check("t", {"x": 2})
assert not any(name.startswith("opentelemetry") for name in sys.modules)

from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

gate.check("t", {"x": 2})
spans, reader, tracers = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
tracers.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(tracers)
metrics.set_meter_provider(MeterProvider([reader]))
for x in (0, 1, 2, "SECRET"):
    with trace.get_tracer("host").start_as_current_span("tool"):
        gate.begin("t", {"x": x, "note": "SECRET"}, id="c1").finish("ok")
(metric,) = reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
print(json.dumps({
    "events": [dict(e.attributes) for s in spans.get_finished_spans() for e in s.events],
    "blocks": [dict(s.attributes) for s in spans.get_finished_spans() if s.name == "scarc.block" and s.parent],
    "counts": [[dict(p.attributes), p.value] for p in metric.data.data_points],
}))
"""


def test_each_decision_is_an_event_or_a_span_and_is_counted(world):
    world.sign(rule("big", "x > 1"), rule("one", "x == 1", mode="shadow"))
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert "SECRET" not in printed
    events, blocks, counts = json.loads(printed).values()
    said = [
        (one["scarc.verdict"], one.get("scarc.rule"), one.get("scarc.mode"), one["scarc.undecided"])
        for one in events + blocks
    ]
    assert said == [
        ("allow", None, None, False),
        ("allow", "one", "shadow", False),
        ("block", "big", "block", False),
        ("block", "big", "block", True),
    ]
    assert all(
        one["scarc.bundle.generation"] == 1 and one["scarc.bundle.digest"]
        for one in events + blocks
    )
    assert sorted(one.get("scarc.rule", "") for one, count in counts for _ in range(count)) == [
        "",
        "big",
        "big",
        "one",
    ]
