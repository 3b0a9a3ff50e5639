"""A Disrupter, a Validator and a Broker over signed Scars. It uses only scarc's public API."""

from scarc.cohort.agents import Agent
from scarc.cohort.cas import Bandwidth
from scarc.cohort.checks import Command
from scarc.cohort.cohort import Cohort
from scarc.cohort.documents import Document, arxiv_documents, read_documents
from scarc.cohort.embedding import MiniLM, RemoteEmbedder
from scarc.cohort.models import ChatModel, Reply, Request
from scarc.cohort.result import Result
from scarc.cohort.retrieval import Corpus, Search
from scarc.cohort.server import ServerError
from scarc.cohort.tools import McpServer, Tool

__all__ = [
    "Agent",
    "Bandwidth",
    "ChatModel",
    "Cohort",
    "Command",
    "Corpus",
    "Document",
    "McpServer",
    "MiniLM",
    "RemoteEmbedder",
    "Reply",
    "Request",
    "Result",
    "Search",
    "ServerError",
    "Tool",
    "arxiv_documents",
    "read_documents",
]
