"""Numbers whose possible values depend on a parent's exact value, as the days of a payroll do on the month.

No smooth model can follow that. A network can, if the child's values are points and the parent's are flags.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.neural.encoding import Encoding
from webbamt.core.nodes.neural.training import Trainee
from webbamt.core.nodes.resampling import Rows

FEWER_PAIRS = 0.93
WORTH_LISTING = 0.15
"""The log-likelihood of a row that so many points have to gain: they are slower, and overfit sooner."""


def gappy_parents(
    rows: Rows, node: int, parents: Sequence[int], model: Conditional, rng: np.random.Generator
) -> list[int]:
    """Up to two parents with which the child forms clearly fewer distinct pairs than the model's draws do."""
    if not parents or rows.schema[node].categorical or not rows.marginals[node].listable:
        return []
    drawn = model.predict(rows.cells[list(parents)]).draw(rng.uniform(1e-9, 1, rows.count))
    shares = {}
    for parent in parents:
        if rows.schema[parent].categorical or rows.marginals[parent].listable:
            real, expected = (
                len(np.unique(rows.cells[parent] + 1j * cells)) for cells in (rows.cells[node], drawn)
            )
            if real < FEWER_PAIRS * expected - 10:
                shares[parent] = real / expected
    return sorted(shares, key=shares.__getitem__)[:2]


def train_listed(
    rows: Rows, node: int, parents: Sequence[int], gappy: Sequence[int], rng: np.random.Generator
) -> Trainee:
    encodings = [Encoding.of(replace(rows.marginals[parent], listed=parent in gappy)) for parent in parents]
    child = replace(rows.marginals[node], listed=True)
    return Trainee.start(child, encodings, rows.cells[list(parents)], rows.fitted, rng).trained(
        rows.fitted, rows.held, rng
    )
