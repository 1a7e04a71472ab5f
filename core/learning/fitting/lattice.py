"""Numbers whose possible values depend on a parent's exact value, as the days of a payroll do on the month.

No smooth model can follow that. A network can, if the child's values are points and the parent's are flags.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webbamt.core.nodes import Conditional, Encoding, MlpTrainer, TrainingRows

FEWER_PAIRS = 0.93
WORTH_LISTING = 0.15
"""The log-likelihood of a row that so many points have to gain: they are slower, and overfit sooner."""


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
            if real < FEWER_PAIRS * expected - 10:
                shares[parent] = real / expected
    return sorted(shares, key=shares.__getitem__)[:2]


def train_listed(
    rows: TrainingRows, node: int, parents: Sequence[int], lattice: Sequence[int], rng: np.random.Generator
) -> MlpTrainer:
    encodings = [Encoding.of(replace(rows.empirical[parent], listed=parent in lattice)) for parent in parents]
    child = replace(rows.empirical[node], listed=True)
    return MlpTrainer.start(child, encodings, rows.cells[list(parents)], rows.fitted, rng).trained(
        rows.fitted, rows.held, rng
    )
