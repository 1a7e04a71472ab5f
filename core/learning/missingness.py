"""Where a table has unknown cells, learned so that samples can have them too."""

import numpy as np

from webbamt.core.base.compute import parallel_map
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import BLANK
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import topological_order
from webbamt.core.network import MissingnessModel
from webbamt.core.nodes import fit_family
from webbamt.core.structure import find_graph

SEARCH_ROWS = 20_000
_SEARCH = LearnOptions(score="qnml", search="hill_climbing", max_parents=3)


def fit_missingness(table: Table, completed: Table) -> tuple[MissingnessModel, ...]:
    """A small network of "is blank" flags, whose parents are values and other flags.

    `completed` holds completions of `table`, with its row numbers as origins.
    """
    flagged = [j for j, column in enumerate(table.schema) if not column.hidden and table.missing[j].any()]
    if not flagged:
        return ()
    size = len(table.schema)
    flags = table.missing[flagged].take(completed.origins, axis=1)
    schema = (*table.schema, *(BLANK.model_copy(update={"name": f"blank {j}"}) for j in flagged))

    def joined(columns: list[int], rows: slice) -> Table:
        cells = np.array(
            [completed.cells[j, rows] if j < size else flags[j - size, rows] for j in columns], np.float64
        )
        return Table(
            tuple(schema[j] for j in columns),
            cells,
            completed.weights[rows].copy(),
            completed.origins[rows].copy(),
        )

    permitted = ~np.eye(len(schema), dtype=bool)
    permitted[:, :size] = False
    permitted[flagged, range(size, len(schema))] = False  # a blank cell's own value is only a guess
    empty = ((),) * len(schema)
    some = joined(list(range(len(schema))), slice(None, None, completed.rows // SEARCH_ROWS + 1))
    graph = find_graph(some, _SEARCH, ArcConstraints(permitted, empty, empty, 3)).graph

    def rule(node: int) -> MissingnessModel:
        family = joined([node, *graph[node]], slice(None))
        # Plain counts keep cells that are always blank together that way.
        smoothing = 0 if all(column.categorical for column in family.schema) else 1
        return MissingnessModel(
            column=flagged[node - size],
            parents=tuple(j for j in graph[node] if j < size),
            blank_parents=tuple(flagged[j - size] for j in graph[node] if j >= size),
            conditional=fit_family(family, LearnOptions(smoothing=smoothing)),
        )

    return tuple(parallel_map(rule, [node for node in topological_order(graph) if node >= size]))
