"""Texts as unit vectors: a local MiniLM, an OpenAI-compatible server, and a cache on disk."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from scarc import InputError, ScarcError
from scarc.cohort.documents import encodable
from scarc.cohort.server import Server

Vectors: TypeAlias = NDArray[np.float32]

_BATCH = 64


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Embedders of one name share their cached vectors."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text."""


def unit(vectors: NDArray[Any]) -> Vectors:
    """Scales to length 1, so that a dot product is a cosine. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def cosines(rows: Vectors, vector: Vectors) -> Vectors:
    """Not `@`, whose threads wait milliseconds for each other when a model has the cores."""
    return np.asarray(np.vecdot(rows, vector))


class MiniLM:
    """all-MiniLM-L6-v2 with 8-bit weights, from Hugging Face or from a copy in `folder`."""

    REPOSITORY = "Xenova/all-MiniLM-L6-v2"
    MAX_TOKENS = 256

    def __init__(self, folder: str | Path | None = None) -> None:
        self._folder = None if folder is None else Path(folder).resolve()
        self.name = f"{self._folder or self.REPOSITORY} int8"

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One at a time: quantising is per batch, so a vector would depend on its neighbours.
        return unit(np.array([self._pooled(text) for text in texts]))

    def _pooled(self, text: str) -> Any:
        ids = np.array([self._tokenizer.encode(encodable(text)).ids], dtype=np.int64)
        mask, types = np.ones_like(ids), np.zeros_like(ids)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        return self._session.run(None, inputs)[0][0].mean(axis=0)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(self._file("tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(self.MAX_TOKENS)
        return tokenizer.compile()

    @cached_property
    def _session(self) -> Any:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # A model server often shares these cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(self._file("onnx/model_quantized.onnx"), options)

    def _file(self, name: str) -> str:
        if self._folder is not None:
            if not (self._folder / name).is_file():
                raise InputError(
                    f"{self._folder} is no copy of {self.REPOSITORY}: it has no {name}"
                )
            return str(self._folder / name)
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.REPOSITORY, name)
        try:
            return cached if isinstance(cached, str) else hf_hub_download(self.REPOSITORY, name)
        except OSError as error:
            raise ScarcError(f"cannot download {self.REPOSITORY}: {error}") from None


class RemoteEmbedder(Server):
    """An embedding model on an OpenAI-compatible server."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self.asking():
            answer = self.client.embeddings.create(
                model=self.model, input=list(texts), encoding_format="float"
            )
            rows = {row.index: row.embedding for row in answer.data}
            return unit(np.array([rows[index] for index in range(len(texts))], dtype=np.float32))


def embed_cached(
    embedder: Embedder, texts: Sequence[str], progress: Callable[[str], object] | None = None
) -> Vectors:
    """Each text is embedded once for each user. An interrupted call keeps what it had done."""
    path = user_cache_path("scarc", ensure_exists=True) / "embeddings.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            return _through(cache, embedder, texts, progress)
    except sqlite3.Error as error:
        raise ScarcError(f"cannot use the cache {path}: {error}; it is safe to delete") from None


def _through(
    cache: sqlite3.Connection,
    embedder: Embedder,
    texts: Sequence[str],
    progress: Callable[[str], object] | None,
) -> Vectors:
    keys = [hashlib.sha256(f"{embedder.name}\0{text}".encode()).digest() for text in texts]
    found: dict[bytes, bytes] = {}
    for key in keys:
        found.update(cache.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
    missing = [pair for pair in dict(zip(keys, texts, strict=True)).items() if pair[0] not in found]
    for start in range(0, len(missing), _BATCH):
        if progress and start % (16 * _BATCH) == 0:
            progress(f"Embedding documents: {start:,} of {len(missing):,}")
        batch = dict(missing[start : start + _BATCH])
        vectors = embedder.embed(list(batch.values())).astype(np.float32)
        rows = [(key, vector.tobytes()) for key, vector in zip(batch, vectors, strict=True)]
        with cache:
            cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        found.update(rows)
    joined = b"".join(found[key] for key in keys)
    return np.frombuffer(joined, dtype=np.float32).reshape(len(texts), -1)
