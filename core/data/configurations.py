"""Parent configurations: the combinations of categorical parents' states, without the unseen ones."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints, StoredInts
from webbamt.core.base.compute import kernel
from webbamt.core.base.errors import require
from webbamt.core.base.plain import Plain
from webbamt.core.data.people import expected_headcounts
from webbamt.core.data.schema import Schema
from webbamt.core.data.table import Table

DENSE_CELLS = 1 << 16
"""An array of this size is cheap, however little of it is used."""


class Configurations(Plain):
    """`seen[configuration]` holds one state for each categorical parent, in lexical order.

    `sizes` has an entry for every parent, 0 for a numeric one. Without `seen`, all combinations are known,
    the last parent varying fastest.
    """

    sizes: tuple[int, ...]
    seen: StoredInts | None = None

    @classmethod
    def observe(cls, columns: Schema, parents: Floats) -> tuple[Self, Ints]:
        """The configurations in `parents[parent, row]`, and the number of each row's."""
        sizes = tuple(column.size for column in columns)
        index, count = np.zeros(parents.shape[1], np.int64), 1
        for size, cells in zip(sizes, parents, strict=True):
            if size:
                index, count = refine(index, count, cells, size)
        if count == math.prod(filter(None, sizes)):
            return cls(sizes=sizes), index
        example = np.empty(count, np.int64)
        example[index] = np.arange(len(index))
        return cls(sizes=sizes, seen=parents[:, example][np.flatnonzero(sizes)].T.astype(np.int64)), index

    @cached_property
    def count(self) -> int:
        return math.prod(filter(None, self.sizes)) if self.seen is None else len(self.seen)

    @cached_property
    def states(self) -> Ints:
        """[configuration, categorical parent]."""
        shape = tuple(filter(None, self.sizes))
        return np.indices(shape).reshape(len(shape), self.count).T if self.seen is None else self.seen

    @cached_property
    def _sizes(self) -> Ints:
        return np.array(self.sizes, np.int64)

    @cached_property
    def _dense_index(self) -> Ints | None:
        shape = tuple(filter(None, self.sizes))
        if math.prod(shape) > DENSE_CELLS:
            return None
        index = np.full(math.prod(shape), self.count)
        index[_flatten(np.array(shape, np.int64), self.states.T.astype(np.float64, order="C"))] = range(
            self.count
        )
        return index

    def locate(self, parents: Floats) -> Ints:
        """The number of each row's configuration, or `count` for one never seen."""
        if self.seen is None:
            return _flatten(self._sizes, parents)
        if self._dense_index is None:
            return _search(self.seen, np.flatnonzero(self._sizes), parents)
        return self._dense_index.take(_flatten(self._sizes, parents))

    def shared(self, family: Table, min_count: int) -> Ints:
        """The numbers of the configurations that `min_count` people of a family have."""
        if min_count == 1 or not any(self.sizes):
            return np.arange(self.count)
        heads = expected_headcounts(self.locate(family.cells[1:]), family, self.count + 1)
        return np.flatnonzero(heads[:-1] >= min_count)

    def only(self, numbers: Ints) -> Self:
        """With these configurations alone or, since one is needed, the parents' first states."""
        seen = self.states[numbers] if len(numbers) else np.zeros_like(self.states[:1])
        return type(self)(sizes=self.sizes, seen=seen)

    def given(self, columns: Schema, limit: int, offset: int = 0) -> list[dict[str, str]]:
        """Up to `limit` configurations, by name."""
        categorical = [column for column in columns if column.categorical]
        return [
            {column.name: column.states[state] for column, state in zip(categorical, row, strict=True)}
            for row in self.states[offset : offset + limit].tolist()
        ]

    def check(self, columns: Schema) -> None:
        require(self.sizes == tuple(column.size for column in columns), "the parents' sizes are wrong")
        if self.seen is not None:
            shape = self._sizes[self._sizes > 0]
            require(
                self.seen.ndim == 2 and self.seen.shape[1] == len(shape), "configurations have a wrong shape"
            )
            require(((self.seen >= 0) & (self.seen < shape)).all(), "a configuration has an unknown state")
            require(
                np.array_equal(np.unique(self.seen, axis=0), self.seen), "configurations are out of order"
            )


def refine(index: Ints, count: int, cells: Floats, size: int) -> tuple[Ints, int]:
    """Split numbered groups of rows by one more column, and number the groups that are not empty."""
    keys = index * size + cells.astype(np.int64)
    if count * size > 8 * len(keys) + DENSE_CELLS:
        distinct, index = np.unique(keys, return_inverse=True)
        return index, len(distinct)
    numbers = np.cumsum(np.bincount(keys, minlength=1) > 0)
    return (numbers - 1)[keys], int(numbers[-1])


@kernel
def _flatten(sizes: Ints, parents: Floats) -> Ints:
    index = np.zeros(parents.shape[1], np.int64)
    for j in range(len(sizes)):
        size, cells = sizes[j], parents[j]
        if size:
            for i in range(len(index)):
                index[i] = index[i] * size + np.int64(cells[i])
    return index


@kernel
def _search(seen: Ints, columns: Ints, parents: Floats) -> Ints:
    index = np.full(parents.shape[1], len(seen))
    for i in range(len(index)):
        low, high = 0, len(seen)
        while low < high:
            middle, j = (low + high) >> 1, 0
            while j < len(columns) and seen[middle, j] == parents[columns[j], i]:
                j += 1
            if j == len(columns):
                index[i] = middle
                break
            if seen[middle, j] < parents[columns[j], i]:
                low = middle + 1
            else:
                high = middle
    return index
