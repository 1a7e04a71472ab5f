"""What a network says of its nodes: posteriors under evidence, and fitted distributions."""

from typing import Any

from webbamt.core import analysis
from webbamt.core.base.compute import computation
from webbamt.core.inference import Answer, Question, answer
from webbamt.core.network import Network


@computation()
def query(network: Network, question: Question) -> Answer:
    return answer(network, question)


@computation()
def describe(network: Network, name: str | None, offset: int, limit: int | None) -> list[dict[str, Any]]:
    """The fitted distribution of one node, or of each, with one page of any probability table."""
    nodes = range(len(network.schema)) if name is None else [network.node(name)]
    return analysis.describe(network, nodes, offset, limit)
