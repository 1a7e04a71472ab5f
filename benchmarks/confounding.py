"""Simulated studies whose true effect is known, with weak, curved or strong confounding."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

Floats = np.typing.NDArray[np.float64]
EFFECT = 1.0
"""In every design: the average effect on `y` of raising `t` from 0 to 1."""

# Each has its number of standard normal columns, and gives from them the lean towards treatment, the
# untreated outcome, and each row's effect.
DESIGNS: dict[str, tuple[int, Callable[[Floats], tuple[Floats, Floats, Floats | float]]]] = {
    "weak": (20, lambda x: (0.12 * x.sum(axis=0), 0.12 * x.sum(axis=0), EFFECT)),
    "curved": (
        5,
        lambda x: (
            np.sin(2 * x[0]) + 0.8 * (np.abs(x[1]) - 0.8) + 0.4 * x[2] * x[3],
            1.5 * np.sin(2 * x[0]) + 0.7 * x[1] ** 2 + 0.7 * x[2] * x[3] + x[4],
            EFFECT + 0.5 * x[0],
        ),
    ),
    "strong": (
        5,
        lambda x: (1.2 * x[0] + 0.8 * x[1] + np.sign(x[2]) / 2, 3 * x[0] + 2 * x[1] + np.sign(x[2]), EFFECT),
    ),
}


def study(design: str, rows: int, seed: int, dose: bool = False) -> pd.DataFrame:
    """The treatment `t` is 0 or 1 or, as a `dose`, any number."""
    random, (width, mechanism) = np.random.default_rng(seed), DESIGNS[design]
    x = random.normal(size=(width, rows))
    lean, level, effect = mechanism(x)
    t = lean + random.normal(size=rows) if dose else 1 * (random.random(rows) < expit(lean))
    y = level + effect * t + random.normal(size=rows)
    return pd.DataFrame({f"x{j}": column for j, column in enumerate(x)} | {"t": t, "y": y}).round(4)
