"""Conditional Gaussian scores: numbers are jointly normal in each configuration of categorical nodes.

A numeric child is a regression in each configuration (Lauritzen and Wermuth 1989). A categorical child of
numbers scores as the joint of the family less the joint of its parents (Andrews, Ramsey and Cooper 2018).
"""

import math
from collections.abc import Callable
from threading import Lock

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel, parallel_map, spans
from webbamt.core.data.table import Table
from webbamt.core.structure.scores.base import NO_NODE, Score
from webbamt.core.structure.scores.counts import CountScore
from webbamt.core.structure.scores.linear import LOG_TAU_E, MIN_VARIANCE, mean_and_sd
from webbamt.core.structure.scores.multinomial import LIKELIHOOD, MAX_CONFIGURATIONS
from webbamt.core.structure.scores.tallies import Codes, split_groups

Fit = Callable[[set[int], Ints, Ints, int], Floats]
_CACHE_BYTES = 200e6
"""The memory for cached moments, after which the cache starts again."""
_MAX_CACHED_TOGGLES = 16
"""With more categorical neighbours in one call, their moments would crowd out the cache."""
_NO_TOGGLE = np.array([NO_NODE])
_FIXED_COST, _ROW_COST = 30_000, 5
"""For `Score.cost`: the nanoseconds of the calls for a family, and of each row of a large one."""
_REGROUPED_ROWS, _PRODUCT_ROWS = 100_000, 400_000
"""Rows passed over in one task, so that it is worth waking a thread."""


class _Moments:
    """Sums of products of two dimensions in each configuration of some nodes, computed when first needed.

    Dimension 0 is the constant 1. Row `slots[a, b]` of `sums` is for a pair; row 0 counts distinct rows.
    """

    def __init__(self, dimensions: int) -> None:
        self.slots = np.zeros((dimensions, dimensions), np.int64)
        self.sums = np.zeros((0, 0))


class ConditionalGaussianScore(Score):
    """The conditional Gaussian log-likelihood, less `weight` for each parameter."""

    def __init__(self, table: Table, weight: float) -> None:
        self.total, self.cost, self.weight = (
            table.total,
            (_FIXED_COST + table.rows, _ROW_COST * table.rows),
            weight,
        )
        self._counts = CountScore.of(table, LIKELIHOOD, weight)
        self._is_categorical = np.array([column.categorical for column in table.schema])
        places = {
            node: mean_and_sd(table.cells[node], table.weights)
            for node in np.flatnonzero(~self._is_categorical)
        }
        varying = [node for node, (_, sd) in places.items() if sd > 0]
        self._dimension = np.full(len(table.schema), NO_NODE)
        self._dimension[varying] = range(1, len(varying) + 1)
        self._log_scale = np.zeros(len(table.schema))
        self._values = np.ones((len(varying) + 1, table.rows))
        for values, node in zip(self._values[1:], varying, strict=True):
            mean, sd = places[node]
            np.subtract(table.cells[node], mean, out=values)
            values /= sd
            self._log_scale[node] = math.log(sd)
        self._cache: dict[tuple[int, ...], _Moments] = {}
        self._cached_bytes, self._lock = 0, Lock()

    def neighbour_scores(self, children: Ints, parents: Ints, others: Ints) -> Floats:
        scores = np.where(others == NO_NODE, -np.inf, 0.0)
        if (categorical := self._is_categorical[children]).any():
            scores[categorical] = self._counts.neighbour_scores(
                children[categorical], parents[categorical], others[categorical]
            )
        for child, family, toggles, row in zip(children.tolist(), parents, others, scores, strict=True):
            if self._is_categorical[child] or self._dimension[child] != NO_NODE:
                with self._lock:
                    self._add_numeric_part(child, family[family != NO_NODE], toggles, row)
        return scores

    def _add_numeric_part(self, child: int, parents: Ints, others: Ints, scores: Floats) -> None:
        categorical = set(parents[self._is_categorical[parents]].tolist())
        numbers = self._dimension[parents]
        numbers = np.sort(numbers[numbers != NO_NODE])
        wanted = others != NO_NODE
        regroups = wanted & self._is_categorical[others] & (others != child)
        if (same := wanted & ~regroups).any():
            toggles = np.where(others[same] == child, NO_NODE, self._dimension[others[same]])
            scores[same] += self._numeric_part(child, categorical, numbers, toggles, self._fit)
        if self._is_categorical[child] and not len(numbers):
            return
        if regroups.sum() > _MAX_CACHED_TOGGLES:
            scores[regroups] += self._numeric_part(
                child, categorical, numbers, others[regroups], self._fit_afresh
            )
        else:
            for i in np.flatnonzero(regroups):
                toggled = categorical ^ {int(others[i])}
                scores[i] += self._numeric_part(child, toggled, numbers, _NO_TOGGLE, self._fit)[0]

    def _numeric_part(
        self, child: int, categorical: set[int], numbers: Ints, toggles: Ints, fit: Fit
    ) -> Floats:
        if self._is_categorical[child]:
            return fit(categorical | {child}, numbers, toggles, NO_NODE) - fit(
                categorical, numbers, toggles, NO_NODE
            )
        scale = self.total * float(self._log_scale[child])
        return fit(categorical, numbers, toggles, int(self._dimension[child])) - scale

    def _fit_afresh(self, categorical: set[int], numbers: Ints, toggles: Ints, last: int) -> Floats:
        """As `_fit`, but the toggles are categorical nodes, and nothing is cached."""
        counts, values = self._counts, self._values[[0, *numbers, *[last] * (last != NO_NODE)]]
        slots, own = np.zeros((len(values), len(values)), np.int64), np.arange(1, len(numbers) + 1)
        last = last if last == NO_NODE else len(values) - 1
        pairs, given = (
            _claim_missing(slots, 1, own, _NO_TOGGLE, last),
            np.array(sorted(categorical), np.int64),
        )

        def work(part: slice) -> Floats:
            rows = (counts.codes, counts.sizes, counts.weights, values)
            return _regrouped(*rows, given, toggles[part], slots, pairs, own, last, self.weight)

        return np.concatenate(parallel_map(work, spans(len(toggles), 1 + _REGROUPED_ROWS // values.shape[1])))

    def _fit(self, categorical: set[int], numbers: Ints, toggles: Ints, last: int) -> Floats:
        """The penalised likelihood of `last` given the toggled numbers or, without it, of those numbers."""
        key = tuple(sorted(categorical))
        if self._cached_bytes > _CACHE_BYTES:
            self._cache, self._cached_bytes = {}, 0
        if key not in self._cache:
            self._cache[key] = _Moments(len(self._values))
            self._cached_bytes += self._cache[key].slots.nbytes
        moments = self._cache[key]
        pairs = _claim_missing(moments.slots, max(len(moments.sums), 1), numbers, toggles, last)
        if len(pairs):
            self._extend(moments, key, pairs)
        configurations = min(
            math.prod(int(self._counts.sizes[variable]) for variable in key), MAX_CONFIGURATIONS
        )
        return _likelihoods(moments.sums, moments.slots, numbers, toggles, last, self.weight * configurations)

    def _extend(self, moments: _Moments, categorical: tuple[int, ...], pairs: Ints) -> None:
        counts, rows = self._counts, self._values.shape[1]
        index, count = np.zeros(rows, np.int64), 1
        for variable in categorical:
            count = split_groups(index, count, counts.codes[variable], counts.sizes[variable], rows // 16)
        sums = parallel_map(
            lambda part: _products(index, count, self._values, counts.weights, pairs[part]),
            spans(len(pairs), 1 + _PRODUCT_ROWS // rows),
        )
        known = moments.sums if len(moments.sums) else np.bincount(index, minlength=count)[None]
        moments.sums = np.concatenate([known, *sums])
        self._cached_bytes += 8 * count * len(pairs)


@kernel
def _members(numbers: Ints, toggle: int, last: int, members: Ints) -> int:
    """List the constant, the numbers in order with one toggled, and `last`. Returns how many they are."""
    members[0], count = 0, 1
    for number in numbers:
        if members[count - 1] < toggle < number:
            members[count] = toggle
            count += 1
        if number == toggle:
            toggle = NO_NODE
        else:
            members[count] = number
            count += 1
    if toggle > members[count - 1]:
        members[count] = toggle
        count += 1
    members[count] = last
    return count + (last != NO_NODE)


@kernel
def _claim_missing(slots: Ints, used: int, numbers: Ints, toggles: Ints, last: int) -> Ints:
    """Give the next slots to the pairs that are needed and have none, and list those pairs."""
    members = np.empty(len(numbers) + 3, np.int64)
    pairs, found = np.empty((len(members) * (len(members) + len(toggles)), 2), np.int64), 0
    for toggle in toggles:
        for i in range(_members(numbers, toggle, last, members)):
            for j in range(i + 1):
                a, b = members[i], members[j]
                if slots[a, b] == 0:
                    slots[a, b] = slots[b, a] = used + found
                    pairs[found, 0], pairs[found, 1] = a, b
                    found += 1
    return pairs[:found]


@kernel
def _products(index: Ints, count: int, values: Floats, weights: Floats, pairs: Ints) -> Floats:
    """[pair, configuration]. Four tallies take turns, so that a row need not wait for the one before."""
    sums, tallies = np.empty((len(pairs), count)), np.empty(4 * count)
    for p in range(len(pairs)):
        a, b = values[pairs[p, 0]], values[pairs[p, 1]]
        tallies.fill(0)
        for row in range(len(index)):
            tallies[np.uint64(4 * index[row] + (row & 3))] += weights[row] * a[row] * b[row]
        for j in range(count):
            sums[p, j] = tallies[4 * j] + tallies[4 * j + 1] + tallies[4 * j + 2] + tallies[4 * j + 3]
    return sums


@kernel
def _likelihoods(sums: Floats, slots: Ints, numbers: Ints, toggles: Ints, last: int, cost: float) -> Floats:
    """Σ_j -n_j/2 · log(2πe σ²_j) for each scored number given the members before it, less `cost` a parameter.

    Where a configuration has too few rows to leave a residual, σ² is the column's whole variance.
    """
    members, scores = np.empty(len(numbers) + 3, np.int64), np.zeros(len(toggles))
    factor = np.empty((len(members), len(members)))
    for t, toggle in enumerate(toggles):
        count = _members(numbers, toggle, last, members)
        scored = 1 if last == NO_NODE else count - 1
        for i in range(scored, count):
            scores[t] -= cost * (i + 1)
        for group in range(sums.shape[1] if count > 1 else 0):
            weight = sums[slots[0, 0], group]
            for i in range(count if weight > 0 else 0):
                variance = sums[slots[members[i], members[i]], group] / weight
                for j in range(i):
                    value = sums[slots[members[i], members[j]], group] / weight
                    for k in range(j):
                        value -= factor[i, k] * factor[j, k]
                    factor[i, j] = value * factor[j, j]
                    variance -= factor[i, j] ** 2
                factor[i, i] = 1 / math.sqrt(variance) if variance > MIN_VARIANCE else 0.0
                if i >= scored:
                    enough = min(weight, sums[0, group]) > i + 0.5
                    spread = math.log(max(variance, MIN_VARIANCE)) if enough else 0.0
                    scores[t] -= weight / 2 * (spread + LOG_TAU_E)
    return scores


@kernel
def _regrouped(
    codes: Codes,
    sizes: Ints,
    weights: Floats,
    values: Floats,
    categorical: Ints,
    toggles: Ints,
    slots: Ints,
    pairs: Ints,
    numbers: Ints,
    last: int,
    weight: float,
) -> Floats:
    """The likelihood of the same numbers, with each of some categorical nodes toggled in turn."""
    scores, index, unchanged = np.empty(len(toggles)), np.empty(len(weights), np.int64), np.full(1, NO_NODE)
    for t, toggle in enumerate(toggles):
        index.fill(0)
        count, configurations, leaves = 1, 1.0, False
        for j in range(len(categorical) + 1):
            variable = categorical[j] if j < len(categorical) else toggle
            leaves |= j < len(categorical) and variable == toggle
            if variable != toggle or not leaves:
                count = split_groups(index, count, codes[variable], sizes[variable], len(index) // 4)
                configurations = min(configurations * sizes[variable], MAX_CONFIGURATIONS)
        sums, products = np.zeros((len(pairs) + 1, count)), _products(index, count, values, weights, pairs)
        for group in index:
            sums[0, group] += 1
        for p in range(len(pairs)):
            for j in range(count):
                sums[p + 1, j] = products[p, j]
        scores[t] = _likelihoods(sums, slots, numbers, unchanged, last, weight * configurations)[0]
    return scores
