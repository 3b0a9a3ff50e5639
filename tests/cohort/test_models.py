import json
import threading

import pytest

from scarc import InputError
from scarc.cohort import ChatModel, RemoteEmbedder, Request, ServerError, Tool
from scarc.cohort.prompts import read_proposal
from tests.cohort.stand_ins import HashedWords, completion, embeddings, http_server

QUERY = Tool("db.query", "Runs SQL.", {"type": "object"}, print)
REQUEST = Request("system", "prompt", 1.2, 321, 5, [QUERY])


def test_a_native_call_with_the_servers_own_count(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-server")
    answer = completion("Why not?", tool="db_query", arguments='{"sql": "select 1"}')
    with http_server(lambda request: answer) as (url, requests):
        reply = ChatModel("m", url, options={"top_k": 4}).complete(REQUEST)
    proposal = read_proposal(reply.text, {"db.query": QUERY})
    assert proposal == ("db.query", {"sql": "select 1"}, "Why not?")
    assert reply[1:] == (71, 13)
    body = requests[0].body
    assert [body[name] for name in ("max_tokens", "temperature", "seed", "top_k")] == [
        321,
        1.2,
        5,
        4,
    ]
    assert body["tools"][0]["function"]["name"] == "db_query"
    assert "another" not in str(requests[0].headers)


def test_json_calls_and_the_newer_limit_field():
    with http_server(lambda request: completion("{}")) as (url, requests):
        ChatModel("m", url, calls="json", limit_field="max_completion_tokens").complete(REQUEST)
    body = requests[0].body
    assert not {"tools", "max_tokens"} & set(body) and body["max_completion_tokens"] == 321
    assert "db.query" in json.dumps(body["response_format"])


def test_a_busy_server_is_asked_again():
    answers = iter([(429, {}), (500, {}), completion("ALLOW")])
    with http_server(lambda request: next(answers)) as (url, _):
        assert ChatModel("m", url).complete(REQUEST).text == "ALLOW"


def test_a_silent_server_times_out():
    over = threading.Event()
    with http_server(lambda request: over.wait() and {}) as (url, _):
        with pytest.raises(ServerError, match="timed out"):
            ChatModel("m", url, timeout=0.05, retries=0).complete(REQUEST)
        over.set()


@pytest.mark.parametrize(
    "answer",
    [b"<html>", [], {}, completion("a") | {"usage": {}}, completion("a") | {"choices": [{}]}],
)
def test_an_answer_of_another_shape(answer):
    with http_server(lambda request: answer) as (url, _), pytest.raises(ServerError):
        ChatModel("m", url).complete(REQUEST)


def test_a_key_is_sent_and_never_shown(monkeypatch):
    monkeypatch.setenv("LAB_KEY", "not-a-real-key")
    with (
        http_server(
            lambda request: (401, {"error": {"message": request.headers["authorization"]}})
        ) as (url, _),
        pytest.raises(ServerError, match=r"Bearer \[API key\]"),
    ):
        ChatModel("m", url, api_key_env="LAB_KEY").complete(REQUEST)


def test_a_key_in_place_of_its_variable_is_not_echoed():
    with pytest.raises(InputError, match="is not set") as caught:
        ChatModel("m", "http://127.0.0.1/v1", api_key_env="not-a-real-key")
    assert "real" not in str(caught.value)


def test_remote_vectors_are_ordered_and_of_unit_length():
    with http_server(lambda request: embeddings(request.body)) as (url, _):
        vectors = RemoteEmbedder("e", url).embed(["tin", "zinc ore"])
    assert vectors == pytest.approx(HashedWords().embed(["tin", "zinc ore"]))


@pytest.mark.parametrize("variable", [None, "LAB_KEY"])
def test_nothing_meant_for_openai_reaches_another_server(monkeypatch, variable):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer private\nX-Team: private")
    monkeypatch.setenv("LAB_KEY", "the-labs-own")
    with http_server(lambda request: completion("Hello")) as (url, requests):
        ChatModel("m", url, api_key_env=variable).complete(REQUEST)
    assert "private" not in str(requests[0].headers)
    assert requests[0].headers.get("authorization") == (variable and "Bearer the-labs-own")
