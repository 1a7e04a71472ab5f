"""A table whose causal effect is known."""

import numpy as np
import pandas as pd

CHURN_EFFECT = -0.2
"""Of a contract of two years, against a monthly one."""


def subscribers(rows=900, seed=0):
    """The old take longer contracts, and leave less whatever their contract. The region has no bearing."""
    random = np.random.default_rng(seed)
    age = random.integers(20, 81, rows)
    years = random.binomial(2, 0.2 + (age - 20) / 100)
    leaves = random.random(rows) < 0.9 - (age - 20) / 100 + CHURN_EFFECT * years / 2
    return pd.DataFrame(
        {
            "age": age,
            "region": random.choice(["north", "south"], rows),
            "contract": np.array(["monthly", "one year", "two years"])[years],
            "churn": np.where(leaves, "yes", "no"),
        }
    )
