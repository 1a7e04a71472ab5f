"""Taking out of the fitted models whatever too few people account for."""

from collections.abc import Collection
from dataclasses import replace

from webbamt.core.base.compute import parallel_map
from webbamt.core.base.wording import listed
from webbamt.core.data.table import Table
from webbamt.core.network import Network
from webbamt.core.nodes import Conditional


def suppress(
    network: Network, table: Table, min_count: int, fixed: Collection[int]
) -> tuple[Network, list[str]]:
    """`table` is what the network was fitted to. The user's `fixed` tables rest on nobody."""
    if min_count == 1:
        return network, []

    def suppressed(node: int) -> Conditional:
        model, parents = network.conditionals[node], network.graph[node]
        return model if node in fixed else model.suppressed(table.select((node, *parents)), min_count)

    models = tuple(parallel_map(suppressed, range(len(network.schema))))
    triples = zip(network.schema, models, network.conditionals, strict=True)
    if not (names := [column.name for column, model, before in triples if model is not before]):
        return network, []
    return replace(network, conditionals=models), [
        f"Where fewer than {min_count:,} people share a combination of the parents' states, {listed(names)} "
        f"{'is' if len(names) == 1 else 'are'} guessed from the other combinations. To learn from those "
        "people too, set `min_count` to 1."
    ]
