"""Configurations that too few people have, predicted from the main effects of the parents' states.

Only the shared configurations are fitted, and the unseen ones are predicted too, so that the result tells
neither what the few people have nor that they exist.
"""

import math
from dataclasses import replace

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.data.configurations import Configurations
from webbamt.core.data.table import Table

_MAX_CELLS, _MAX_STATES = 1 << 14, 300
"""Of a model that lists every configuration, and of its parents. A larger one uses its pooled fit."""
_RIDGE = 1e-3
"""In rows. It shares out an effect between states that always come together."""


def can_back_off(configurations: Configurations, shared: Ints, width: int) -> bool:
    """For a model with so many numbers to a configuration."""
    sizes = [size for size in configurations.sizes if size]
    small = math.prod(sizes) * width <= _MAX_CELLS and sum(sizes) <= _MAX_STATES
    return small and len(sizes) > 1 and len(shared) > 0


def shared_rows(family: Table, configurations: Configurations, shared: Ints) -> tuple[Table, Ints]:
    """The rows in those configurations, and the place of each row's among them."""
    places = np.full(configurations.count + 1, -1)
    places[shared] = np.arange(len(shared))
    index = places[configurations.locate(family.cells[1:])]
    return family.take(index >= 0), index[index >= 0]


def places_among_all(configurations: Configurations, shared: Ints) -> Ints:
    shape = tuple(filter(None, configurations.sizes))
    return np.asarray(np.ravel_multi_index(tuple(configurations.states[shared].T), shape))


def merged(family: Table, index: Ints) -> Table:
    """A family of labels, with one row for each state of the child in each configuration."""
    cells = index * family.schema[0].size + family.cells[0].astype(np.int64)
    totals = np.bincount(cells, family.weights).astype(np.float64)
    examples = np.zeros(len(totals), np.int64)
    examples[cells] = np.arange(len(cells))
    return replace(family.take(examples[totals > 0]), weights=totals[totals > 0])


def additive_levels(
    configurations: Configurations, shared: Ints, levels: Floats, weights: Floats
) -> tuple[Floats, float]:
    """For every configuration, from the `levels` of the shared ones; and the mean squared miss."""
    everything = Configurations(sizes=configurations.sizes)
    sizes = filter(None, configurations.sizes)
    flags = np.hstack(
        [s[:, None] == np.arange(size) for s, size in zip(everything.states.T, sizes, strict=True)]
    )
    places, centre = places_among_all(configurations, shared), np.average(levels, weights=weights)
    weighted = flags[places].T * weights
    normal = weighted @ flags[places] + _RIDGE * np.eye(len(weighted))
    fitted = centre + flags @ np.linalg.solve(normal, weighted @ (levels - centre))
    return fitted, float(np.mean((fitted[places] - levels) ** 2))
