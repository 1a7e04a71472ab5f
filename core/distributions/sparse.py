"""A table of probabilities that stores only the cells seen in the data."""

from functools import cached_property

import numpy as np

from webbamt.core.base.arrays import Floats, Ints, StoredFloats, StoredInts
from webbamt.core.base.errors import require
from webbamt.core.base.plain import Plain
from webbamt.core.distributions.deferred import Deferred


class SparseCells(Plain):
    """P(state | configuration) = weight + backoff[configuration] · pooled[state]: interpolated smoothing.

    `cells` lists, in rising order, configuration · states + state for each of the `weights`. Others are 0.
    """

    cells: StoredInts
    weights: StoredFloats
    backoff: StoredFloats

    def only(self, configurations: Ints, states: int) -> "SparseCells":
        """With these configurations alone, which rise."""
        rows, columns = np.divmod(self.cells, states)
        kept = np.isin(rows, configurations)
        cells = configurations.searchsorted(rows[kept]) * states + columns[kept]
        return SparseCells(cells=cells, weights=self.weights[kept], backoff=self.backoff[configurations])

    def check(self, configurations: int, states: int) -> None:
        require(
            self.backoff.shape == (configurations,)
            and self.cells.shape == self.weights.shape == (self.cells.size,),
            "the table has a wrong shape",
        )
        ends = np.concatenate([[-1], self.cells, [configurations * states]])
        require((ends[:-1] < ends[1:]).all(), "the table's cells are out of order or out of range")
        require((self.weights >= 0).all() and (self.backoff >= 0).all(), "a probability is negative")
        totals = np.bincount(self.cells // states, self.weights, configurations) + self.backoff
        require(np.allclose(totals, 1, rtol=0, atol=1e-9), "probabilities do not sum to 1")


class SparseMatrix:
    """[configuration, state] of some `SparseCells`, with `pooled` as a last row."""

    def __init__(self, listed: SparseCells, pooled: Floats) -> None:
        self.pooled, self.states = pooled, len(pooled)
        self.backoff = np.append(listed.backoff, 1.0)
        # A last cell beyond the table ends every search.
        self.cells = np.append(listed.cells, len(self.backoff) * self.states)
        self.weights = np.append(listed.weights, 0.0)
        self.starts = self.cells.searchsorted(np.arange(len(self.backoff) + 1) * self.states)
        self._weights_before = np.append(0, np.cumsum(listed.weights))
        self._pooled_before = np.append(0, np.cumsum(pooled))

    def rows(self, rows: Ints) -> Floats:
        out = np.outer(self.backoff[rows], self.pooled)
        lengths = self.starts[rows + 1] - self.starts[rows]
        places = np.arange(lengths.sum()) + (self.starts[rows] + lengths - lengths.cumsum()).repeat(lengths)
        out[np.arange(len(rows)).repeat(lengths), self.cells[places] % self.states] += self.weights[places]
        return out

    def at(self, rows: Ints, states: Ints) -> Floats:
        wanted = rows * self.states + states
        places = self.cells.searchsorted(wanted)
        own = np.where(self.cells[places] == wanted, self.weights[places], 0)
        return np.asarray(own + self.backoff[rows] * self.pooled[states])

    def below(self, rows: Ints, states: Ints) -> Floats:
        """The sum of each row's entries before its state."""
        places = self.cells.searchsorted(rows * self.states + states)
        own = self._weights_before[places] - self._weights_before[self.starts[rows]]
        return np.asarray(own + self.backoff[rows] * self._pooled_before[states])

    def masked(self, allowed: Floats) -> "SparseMatrix":
        """With zeros in the columns of the states that are not allowed."""
        cells = self.cells[:-1]
        weights = self.weights[:-1] * allowed[cells % self.states]
        return SparseMatrix(
            SparseCells(cells=cells, weights=weights, backoff=self.backoff[:-1]), self.pooled * allowed
        )

    def sums(self) -> Floats:
        own = np.bincount(self.cells[:-1] // self.states, self.weights[:-1], len(self.backoff))
        return np.asarray(own + self.backoff * self.pooled.sum())

    def peaks(self) -> Floats:
        """The largest entry of each row."""
        rows, states = np.divmod(self.cells[:-1], self.states)
        peaks: Floats = self.backoff * self.pooled.max()
        np.maximum.at(peaks, rows, self.at(rows, states))
        return peaks

    def draw(self, rows: Ints, uniforms: Floats) -> Floats:
        """Inverse CDF by bisection."""
        low, high = np.zeros(len(rows), np.int64), np.full(len(rows), self.states)
        targets = uniforms * self.below(rows, high)
        for _ in range(self.states.bit_length()):
            middle = (low + high) // 2
            is_past = self.below(rows, middle) < targets
            low, high = np.where(is_past, middle, low), np.where(is_past, high, middle)
        return low.astype(np.float64)


class SparsePrediction(Deferred):
    """Rows of a `SparseMatrix`. A draw or a density takes time logarithmic in its size."""

    def __init__(self, matrix: SparseMatrix, rows: Ints) -> None:
        super().__init__(matrix.rows, rows, matrix.states)
        self.matrix = matrix

    @cached_property
    def table(self) -> Floats:
        """The configurations in use, then the pooled row, as in a dense table."""
        return self.matrix.rows(self._used)

    @cached_property
    def index(self) -> Ints:
        return self._used.searchsorted(self.keys)

    @cached_property
    def _used(self) -> Ints:
        return np.union1d(self.keys, len(self.matrix.backoff) - 1)

    def take(self, rows: Ints) -> "SparsePrediction":
        return SparsePrediction(self.matrix, self.keys[rows])

    def log_probability(self, cells: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.matrix.at(self.keys, cells.astype(np.int64)))

    def draw(self, uniforms: Floats) -> Floats:
        return self.matrix.draw(self.keys, uniforms)

    def below(self, cells: Floats) -> Floats:
        return self.matrix.below(self.keys, cells.astype(np.int64))

    def within(self, allowed: Floats) -> Floats:
        return self.matrix.masked(allowed).sums()[self.keys]

    def draw_within(self, uniforms: Floats, allowed: Floats) -> Floats:
        masked, states = self.matrix.masked(allowed), np.flatnonzero(allowed)
        is_possible = masked.below(self.keys, np.full(len(self.keys), self.states)) > 0
        any_state = states[(uniforms * len(states)).astype(np.int64)]
        return np.where(is_possible, masked.draw(self.keys, uniforms), any_state)
