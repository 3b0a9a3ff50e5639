"""Where the Broker's documents come from: files, or arXiv's API."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from glob import iglob
from pathlib import Path
from typing import NamedTuple

from scarc import InputError, ScarcError
from scarc.cohort.deadline import Overdue, deadline

_PROSE = (".txt", ".md")
_RECORDS = (".jsonl", ".jsonl.gz")


class Document(NamedTuple):
    id: str
    title: str
    text: str
    field: str = ""

    @property
    def content(self) -> str:
        """What is embedded and indexed."""
        return f"{self.title}. {self.text}" if self.title else self.text


def read_documents(path: str | Path) -> list[Document]:
    """A file of JSON lines (plain or gzip), a text or Markdown file, or a folder of these."""
    root = Path(path)
    files = [root]
    if root.is_dir():
        names = iglob("**", root_dir=root, recursive=True)  # follows links
        found = filter(Path.is_file, map(root.joinpath, names))
        files = sorted(file for file in found if file.name.lower().endswith(_PROSE + _RECORDS))
    documents = [
        document
        for file in files
        for document in _read(file, file.name if file == root else str(file.relative_to(root)))
    ]
    if not documents:
        raise InputError(f"{root} holds no documents ({', '.join(_RECORDS + _PROSE)})")
    return documents


def _read(file: Path, name: str) -> Iterator[Document]:
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as lines:
            if file.suffix.lower() in _PROSE:
                # The embedder reads only the start of a text, so each paragraph is a document.
                paragraphs = filter(str.strip, re.split(r"\n\s*\n", lines.read()))
                for number, paragraph in enumerate(paragraphs, 1):
                    yield Document(f"{name}#{number}", file.stem, paragraph.strip())
            else:
                for number, line in enumerate(lines, 1):
                    if line.strip():
                        yield _record(line, f"{name}:{number}")
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {file}: {getattr(error, 'strerror', 0) or error}") from None


def _record(line: str, place: str) -> Document:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError(f"{place}: expected one JSON object a line") from None
    text = (record.get("abstract") or record.get("text")) if isinstance(record, dict) else None
    if not isinstance(text, str):
        raise InputError(f'{place}: a document needs a "text" or an "abstract"')
    parts = record.get("id", place), record.get("title") or "", text, record.get("field") or ""
    return Document(*(encodable(str(part)) for part in parts))


def encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no tokenizer or HTTP client takes."""
    return text.encode(errors="replace").decode()


def arxiv_documents(
    query: str, limit: int = 200, url: str | None = None, timeout: float = 120
) -> list[Document]:
    """The best matches for a query in arXiv's syntax. `url` names a mirror of its API."""
    import arxiv

    client = arxiv.Client(page_size=min(limit, 1000))
    if url:
        client.query_url_format = url + "?{}"
    try:
        with deadline(timeout):
            papers = list(client.results(arxiv.Search(query, max_results=limit)))
    except (arxiv.ArxivError, OSError, Overdue) as error:
        raise ScarcError(f"arXiv gave no answer: {error}") from None
    if not papers:
        raise InputError(f"arXiv has nothing for {query!r}")
    return [
        Document(
            f"arXiv:{paper.get_short_id()}", paper.title, paper.summary, paper.primary_category
        )
        for paper in papers
    ]
