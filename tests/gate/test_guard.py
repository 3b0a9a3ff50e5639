from scarc import Gate


def test_a_warning_is_logged_and_the_result_stays(caplog):
    gate = Gate.from_source('Constraint note { block (pay) mode warn reason "It is slow." }')
    assert gate.guard(tool="pay")(lambda: {"paid": 1})() == {"paid": 1}
    assert caplog.messages == ["Warning from scarc, rule note: It is slow."]
