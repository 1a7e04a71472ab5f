"""Confidence in arcs, from searching resamples of the rows (Friedman, Goldszmidt and Wyner 1999)."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from webbamt.core.data.schema import Schema, positions
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph, arcs
from webbamt.core.graph.equivalence import settled_arcs
from webbamt.core.graph.report import Arc, BootstrapReport
from webbamt.core.structure.arcs.confidence import Confidence

MAJORITY = 0.5
"""The presence that an arc of the averaged network must exceed: the median probability model."""


def resample(table: Table, seed: int, number: int) -> Table:
    """As many people again, drawn with replacement. One whose rows have weight 3 stands for three."""
    _, first = np.unique(table.origins, return_index=True)
    units = np.unique(table.people, return_inverse=True)[1]
    masses = np.bincount(units, table.weights) / np.bincount(units[first])
    draws = np.random.default_rng([seed, number]).multinomial(
        max(1, round(masses.sum())), masses / masses.sum()
    )
    weights = table.weights * (draws / np.where(masses > 0, masses, 1))[units]
    return table.reweighted(weights).without_zero_weights()


def summarise_bootstrap(
    schema: Schema,
    learned: Sequence[Arc],
    graphs: Sequence[Graph],
    constraints: ArcConstraints,
    bounded: bool,
) -> tuple[tuple[Arc, ...], BootstrapReport]:
    """The learned arcs with their confidence, and the averaged network.

    An arc that a resample could reverse within its equivalence class counts half for each way. A method that
    directs such arcs can err alike in every resample, so its votes are `bounded` by the learned `direction`.
    The averaged network takes the pairs that most resamples join, surest first, each in the likelier
    direction that is allowed.
    """
    found = Counter(arc for graph in graphs for arc in arcs(graph))
    votes: dict[tuple[int, int], float] = defaultdict(float)
    for graph, times in Counter(graphs).items():
        settled = settled_arcs(graph, constraints)
        for a, b in arcs(graph):
            share = 1.0 if bounded or (a, b) in settled else 0.5
            votes[a, b] += times * share
            votes[b, a] += times * (1 - share)

    ends = positions(schema, [name for arc in learned for name in (arc.parent, arc.child)])
    pairs = list(zip(ends[::2], ends[1::2], strict=True))
    own = {pair: arc.direction or 0.5 for pair, arc in zip(pairs, learned, strict=True)}

    def confidence(a: int, b: int) -> dict[str, float | bool | None]:
        if not (joined := found[a, b] + found[b, a]):
            return {"presence": 0.0, "direction": None, "settled": False}
        direction = min(votes[a, b] / joined, own.get((a, b), 0.5) if bounded else 1)
        return {**Confidence(joined / len(graphs), direction).fields}

    common = [(a, b) for a, b in votes if found[a, b] + found[b, a] > MAJORITY * len(graphs)]
    parents = [list(family) for family in constraints.required]
    # Ties follow the learned network, so that unsettled arcs do not meet in colliders that nobody found.
    for a, b in sorted(common, key=lambda arc: (-votes[arc], arc not in own, -found[arc], arc)):
        if constraints.may_add(parents, a, b):
            parents[b].append(a)
    graph = tuple(tuple(sorted(family)) for family in parents)
    averaged = tuple(
        Arc.model_validate({"from": schema[a].name, "to": schema[b].name, **confidence(a, b)})
        for a, b in arcs(graph)
    )
    rated = tuple(arc.model_copy(update=confidence(*pair)) for arc, pair in zip(learned, pairs, strict=True))
    return rated, BootstrapReport(resamples=len(graphs), threshold=MAJORITY, averaged=averaged)
