"""What a network says of its nodes: posteriors under evidence, and fitted distributions."""

from typing import Any

from webbamt.core.analysis import description
from webbamt.core.base.compute import computation
from webbamt.core.inference.evidence import node_named
from webbamt.core.inference.query import answer
from webbamt.core.inference.question import Answer, Question
from webbamt.core.network import Network


@computation()
def query(network: Network, question: Question) -> Answer:
    return answer(network, question)


@computation()
def describe(network: Network, name: str | None, offset: int, limit: int | None) -> list[dict[str, Any]]:
    """The fitted distribution of one node, or of each, with one page of any probability table."""
    nodes = range(len(network.schema)) if name is None else [node_named(network, name)]
    return description.describe(network, nodes, offset, limit)
