"""Numbers whose possible values depend on a parent's exact value, as the days of a payroll do on the month.

No smooth model can follow that. An MLP can, with the child's values as point masses and the parent's as
indicators.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webbamt.core.nodes import Conditional, Encoding, MlpTrainer, TrainingRows

FEWER_PAIRS = 0.93
"""The ratio of observed to expected distinct pairs below which listing the values is tried."""
MIN_LISTING_GAIN = 0.15
"""The least gain in held-out log-likelihood per row for listing, which is slower and overfits sooner."""
_CHANCE_PAIRS = 10
"""A further margin, in pairs, for the noise of that count in a small table."""


def lattice_parents(
    rows: TrainingRows, node: int, parents: Sequence[int], model: Conditional, rng: np.random.Generator
) -> list[int]:
    """Up to two parents with which the child forms clearly fewer distinct pairs than the model's draws do."""
    if not parents or rows.schema[node].categorical or not rows.empirical[node].listable:
        return []
    drawn = model.predict(rows.cells[list(parents)]).draw(rng.uniform(1e-9, 1, rows.count))
    shares = {}
    for parent in parents:
        if rows.schema[parent].categorical or rows.empirical[parent].listable:
            real, expected = (
                len(np.unique(rows.cells[parent] + 1j * cells)) for cells in (rows.cells[node], drawn)
            )
            if real < FEWER_PAIRS * expected - _CHANCE_PAIRS:
                shares[parent] = real / expected
    return sorted(shares, key=shares.__getitem__)[:2]


def train_listed(
    rows: TrainingRows, node: int, parents: Sequence[int], lattice: Sequence[int], rng: np.random.Generator
) -> MlpTrainer:
    """An MLP in which the values of the child and of the `lattice` parents are listed."""
    encodings = [Encoding.of(replace(rows.empirical[parent], listed=parent in lattice)) for parent in parents]
    child = replace(rows.empirical[node], listed=True)
    return MlpTrainer.start(child, encodings, rows.cells[list(parents)], rows.fitted, rng).trained(
        rows.fitted, rows.held, rng
    )
