"""Labels that repeat another column under other names, such as a code beside its description."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints


def with_copies_as_leaves(table: Table, constraints: ArcConstraints) -> ArcConstraints:
    """No score can tell a label from its copy, so a search would share their arcs between them at random.

    Here the first has them all, wherever the constraints let it stand in for the other.
    """
    permitted = constraints.permitted.copy()
    for pair in _copies(table):
        for original, copy in (pair, pair[::-1]):
            others = ~np.isin(np.arange(len(permitted)), pair)
            bound = {*constraints.start[copy]} - {original} or any(copy in each for each in constraints.start)
            freer = (permitted[copy] > permitted[original]) | (permitted[:, copy] > permitted[:, original])
            if permitted[original, copy] and not bound and not freer[others].any():
                permitted[copy] = permitted[others, copy] = False
                break
    return replace(constraints, permitted=permitted)


def _copies(table: Table) -> Iterator[tuple[int, int]]:
    """Each copy, after the first column that it repeats. Only columns with the same counts are compared."""
    originals: dict[bytes, list[int]] = defaultdict(list)
    for node, column in enumerate(table.schema):
        if not column.categorical:
            continue
        codes = table.cells[node].astype(np.int64)
        counts, rows = np.bincount(codes), np.zeros(column.size, np.int64)
        rows[codes] = np.arange(table.rows)  # a row of each state
        alike = originals[np.sort(counts[counts > 0]).tobytes()]
        first = next((j for j in alike if np.array_equal(table.cells[j], table.cells[j, rows][codes])), None)
        if first is None:
            alike.append(node)
        elif counts.max() < table.rows:
            yield first, node
