import gzip
import json
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from scarc import InputError, ScarcError
from scarc.cohort import Corpus, Document, MiniLM, Search, arxiv_documents, read_documents
from scarc.cohort.comparison import compare
from scarc.cohort.embedding import unit
from scarc.cohort.retrieval import Query
from scarc.cohort.serendipity import measure, serendipity_yield
from tests.cohort.stand_ins import HashedWords, http_server


def corpus_of(**texts):
    return Corpus([Document(name, "", text) for name, text in texts.items()], HashedWords())


def found(corpus, search, goal, *history, skip=()):
    return [hit.document.id for hit in corpus.search(corpus.query(goal, history), search, skip)]


def test_cnr_is_algorithm_2():
    goal, history, *vectors = unit(np.random.default_rng(0).normal(size=(202, 16)))
    corpus = Corpus([Document(str(n), "", "") for n in range(200)], vectors=np.array(vectors))
    scores = [0.7 * vector @ goal - 0.3 * vector @ history for vector in vectors]
    hits = corpus.search(Query("", "", goal, history), Search(k=10))
    assert [int(hit.document.id) for hit in hits] == list(np.argsort(scores)[::-1][:10])
    assert hits[0].score == pytest.approx(max(scores), abs=1e-6)


def test_each_method_has_its_own_taste():
    corpus = corpus_of(
        wire="channel transport copper", twin="channel transport copper transport tin",
        cell="channel transport pore protein", ore="copper ore",
    )  # fmt: skip
    asked = "channel transport", "copper"
    assert found(corpus, Search("cnr", 1), *asked) == ["cell"]
    assert found(corpus, Search("dense", 2), *asked) == ["wire", "twin"]
    assert found(corpus, Search("bm25", 2), *asked) == ["wire", "twin"]
    assert found(corpus, Search("mmr", 2), *asked) == ["wire", "cell"]
    assert found(corpus, Search("dense", 1, by="history"), *asked) == ["ore"]
    assert found(corpus, Search("bm25", 1, by="history"), *asked) == ["ore"]


@pytest.mark.parametrize("method", ["cnr", "dense", "bm25", "mmr"])
@pytest.mark.parametrize("goal", ["copper", "the", "unheard"])
def test_a_small_corpus_gives_what_it_has(method, goal):
    corpus = corpus_of(a="copper", b="tin", c="zinc")
    assert sorted(found(corpus, Search(method, 9), goal, skip={"b"})) == ["a", "c"]


def test_only_new_texts_are_embedded():
    first = corpus_of(a="copper", b="tin")
    second = corpus_of(c="zinc", b="tin", a="copper")
    assert second.embedder.embedded == ["zinc"]
    assert (second.vectors[:0:-1] == first.vectors).all()


def test_serendipity_needs_novelty_and_surprise():
    task, known, new = np.eye(3, dtype=np.float32)
    measures = measure(np.array([task, known, new, new]), task, np.array([known]))
    assert measures == [(1, 0), (0, 1), (1, 1), (0, 1)]
    assert serendipity_yield(measures, 50) == 2


def test_a_folder_as_users_save_it(tmp_path):
    (tmp_path / "ré sumé.md").write_bytes("\ufeffOne\r\nline.\r\n\r\n\r\nTwo.\r\n".encode())
    lines = "\ufeff" + json.dumps({"id": 7, "title": "T", "abstract": "A \ud800"}) + "\r\n\r\n"
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    (tmp_path / "plot.png").write_bytes(b"\x89PNG")
    assert [(d.id, d.text) for d in read_documents(tmp_path)] == [
        ("7", "A ?"), ("ré sumé.md#1", "One\nline."), ("ré sumé.md#2", "Two."),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"text": "a"}\n{"te', "a.jsonl:2: expected one JSON object"),
        ("a.jsonl", b'{"title": "a"}', 'needs a "text"'),
        ("a.jsonl", b"\n", "holds no documents"),
        ("a.txt", "é".encode("utf-16"), "not UTF-8"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}', mtime=0)[:-9], "cannot read"),
    ],
)
def test_unreadable_documents(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_documents(tmp_path / name)


FEED = b"""<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"
      xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
  <opensearch:totalResults>1</opensearch:totalResults>
  <entry>
    <id>http://arxiv.org/abs/0000.00001v1</id>
    <updated>2020-01-01T00:00:00Z</updated><published>2020-01-01T00:00:00Z</published>
    <title>Pores</title><summary>Ions &amp; pores.</summary>
    <arxiv:primary_category term="q-bio.BM"/>
  </entry>
</feed>"""


def test_arxiv_against_a_stand_in_for_its_api():
    with http_server(lambda request: FEED) as (url, requests):
        documents = arxiv_documents('abs:"ion & pore"', url=url)
    assert documents == [("arXiv:0000.00001v1", "Pores", "Ions & pores.", "q-bio.BM")]
    assert parse_qs(urlsplit(requests[0].path).query)["search_query"] == ['abs:"ion & pore"']


@pytest.mark.parametrize("answer", [(503, b""), b"<html>busy", b""])
def test_arxiv_out_of_order(answer):
    with http_server(lambda request: answer) as (url, _), pytest.raises(ScarcError, match="arXiv"):
        arxiv_documents("pores", url=url, timeout=0.5)


@pytest.mark.full
def test_minilm_knows_meaning_and_ignores_its_batch():
    texts = ["A dog barks.", "The puppy is making noise.", "Interest rates rose. " * 500]
    dog, puppy, rates = MiniLM().embed(texts)
    assert dog @ puppy > 0.4 > dog @ rates
    assert (MiniLM().embed(texts[:1])[0] == dog).all()


@pytest.mark.full
def test_the_methods_on_real_abstracts(shared_data):
    documents = read_documents(shared_data / "corpora" / "abstracts.jsonl.gz")
    assert len(documents) == 10_000
    rows = {row["method"]: row for row in compare(Corpus(documents[:500]), queries=60)}
    assert rows["CNR"]["history_field"] < rows["dense, by goal"]["history_field"]
    assert rows["CNR"]["field_precision"] > 2 * rows["dense, by history"]["field_precision"]
