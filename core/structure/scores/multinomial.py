"""The scores of a family's counts. Each is a sum over cells and parent configurations, less a penalty.

With n_jk rows in configuration j and state k, q configurations, r states and N rows in all:

    LIKELIHOOD  Σ n_jk log(n_jk / n_j) - weight · q (r - 1)
    K2, BDEU    Σ_j [log Γ(ra) - log Γ(n_j + ra) + Σ_k (log Γ(n_jk + a) - log Γ(a))], a = 1 or 1 / qr
    QNML        Σ n_jk log(n_jk / n_j) - regret(N, qr) + regret(N, q)

Cooper and Herskovits 1992; Heckerman, Geiger and Chickering 1995; Silander et al. 2018.

FREEDOM is no score, but comes from the same counts: the degrees of freedom of a G-test of the last parent.
"""

import math
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import kernel

LIKELIHOOD, K2, BDEU, QNML, FREEDOM = range(5)
MAX_CONFIGURATIONS = 1e100
"""Where q stops growing, so that hundreds of required parents still have a finite score."""
EMPTY = 1e-9
"""A count below this is the rounding error of a subtraction."""
# Most cells of a large table hold a few whole rows, and looking their terms up is far quicker.
_SMALL = 256
_N_LOG_N = np.array([n * math.log(max(n, 1)) for n in range(_SMALL)])
_LOG_GAMMA = np.array([math.lgamma(max(n, 1)) for n in range(_SMALL)])


class Metric(NamedTuple):
    """Which of the scores above, and what it needs besides the counts."""

    kind: int
    weight: float
    """The penalty for each parameter."""
    total: float


@kernel
def regret(rows: float, cells: float) -> float:
    """The log normaliser of a multinomial's maximum likelihood (Szpankowski and Weinberger 2012)."""
    ratio = cells / rows
    excess = 2 / ratio / (1 + math.sqrt(1 + 4 / ratio))
    per_row = math.log(ratio) + (ratio + 2) * math.log1p(excess) - 1 / (1 + excess)
    return rows * per_row - 0.5 * math.log(1 + excess + 2 / ratio)


@kernel
def prior_count(metric: Metric, configurations: float, states: int) -> float:
    """The Dirichlet prior's a, or 0 for a score that has none."""
    if metric.kind == BDEU:
        return 1 / (configurations * states)
    return 1.0 if metric.kind == K2 else 0.0


@kernel
def terms(counts: Floats, prior: float) -> float:
    """Σ n log n, or with a prior Σ log Γ(n + a) - log Γ(a). Empty cells add nothing."""
    total, empty = 0.0, math.lgamma(prior) if prior else 0.0
    for count in counts:
        whole = int(min(count + prior, _SMALL - 1))
        if whole == count + prior:
            total += _LOG_GAMMA[whole] - empty if prior else _N_LOG_N[whole]
        elif count > EMPTY:
            total += math.lgamma(count + prior) - empty if prior else count * math.log(count)
    return total


@kernel
def family_score(metric: Metric, cells: Floats, margins: Floats, configurations: float, states: int) -> float:
    """From the counts n_jk in `cells` and n_j in `margins`, each in any order."""
    configurations = min(configurations, MAX_CONFIGURATIONS)
    prior = prior_count(metric, configurations, states)
    fit = terms(cells, prior) - terms(margins, prior * states)
    if metric.kind == QNML:
        return fit - regret(metric.total, configurations * states) + regret(metric.total, configurations)
    return fit - metric.weight * configurations * (states - 1)


@kernel
def _freedom(table: Floats, states: int, size: int) -> float:
    """Σ_j (r_j - 1)(c_j - 1), where configuration j has rows in r_j and c_j states of the two columns."""
    total = 0.0
    for start in range(0, len(table), states * size):
        rows = columns = 0
        for state in range(states):
            rows += table[start + state * size : start + (state + 1) * size].sum() > EMPTY
        for last in range(size):
            columns += table[start + last : start + states * size : size].sum() > EMPTY
        total += max(rows - 1, 0) * max(columns - 1, 0)
    return total


@kernel
def table_score(
    metric: Metric, table: Floats, states: int, size: int, configurations: float, margins: Floats
) -> float:
    """From a flat table [configuration, child's state, state of a last parent]. `margins` is scratch."""
    if metric.kind == FREEDOM:
        return _freedom(table, states, size)
    groups = len(table) // (states * size)
    for group in range(groups):
        for last in range(size):
            margin = 0.0
            for state in range(states):
                margin += table[(group * states + state) * size + last]
            margins[group * size + last] = margin
    return family_score(metric, table, margins[: groups * size], configurations * size, states)
