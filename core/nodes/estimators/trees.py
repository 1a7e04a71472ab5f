"""A sum of decision trees, as arrays."""

from functools import cached_property

import numpy as np

from webbamt.core.base.arrays import Floats, Ints, StoredFloats, StoredInts
from webbamt.core.base.compute import kernel
from webbamt.core.base.errors import require
from webbamt.core.base.plain import Plain
from webbamt.core.data.schema import Schema


class Trees(Plain):
    """Decision trees whose leaves are summed.

    Split i sends a row to `branches[i, 1]` if its cell of parent `tested[i]` is above `thresholds[i]` or, for
    a categorical parent, is that state; else to `branches[i, 0]`. A root or branch is a later split, or ~j
    for leaf j.

    Tree t adds the values of its leaf to the outputs from `offsets[t]` on, which start at `base`.
    """

    sizes: tuple[int, ...]
    base: StoredFloats
    roots: StoredInts
    offsets: StoredInts
    tested: StoredInts
    thresholds: StoredFloats
    branches: StoredInts
    leaves: StoredFloats

    @cached_property
    def _arrays(self) -> tuple[Ints, Ints, Ints, Ints, Floats, Ints]:
        sizes = np.array(self.sizes, np.int64)
        return sizes, self.roots, self.offsets, self.tested, self.thresholds, self.branches.reshape(-1, 2)

    def outputs(self, parents: Floats) -> Floats:
        """[row, output]."""
        out = np.tile(self.base, (parents.shape[1], 1))
        _add_leaves(*self._arrays, self.leaves, np.ascontiguousarray(parents), out)
        return out

    def check(self, parents: Schema, outputs: int) -> None:
        require(self.sizes == tuple(parent.size for parent in parents), "the parents' sizes are wrong")
        require(self.base.shape == (outputs,), "the trees have a wrong number of outputs")
        require(self.leaves.ndim == 2 and self.leaves.size, "the leaves have a wrong shape")
        require(self.roots.ndim == 1 and self.roots.shape == self.offsets.shape, "each tree needs an offset")
        require(_within(self.offsets, 0, outputs - self.leaves.shape[1] + 1), "a tree adds to no output")
        splits = self.tested.size
        require(self.tested.shape == self.thresholds.shape == (splits,), "each split needs a threshold")
        require(self.branches.size == 2 * splits, "each split needs two branches")
        require(_within(self.tested, 0, len(parents)), "a split tests a parent that does not exist")
        branches = self.branches.reshape(-1, 2)
        links = np.append(self.roots, branches)
        require(_within(links, -len(self.leaves), splits), "a branch leads nowhere")
        require(((branches < 0) | (branches > np.arange(splits)[:, None])).all(), "a branch leads back")
        require(len(np.unique(links)) == len(links), "two branches meet")
        require(max(np.abs(self.leaves).max(), np.abs(self.base).max()) < 1e200, "a leaf is too large")


def _within(numbers: Ints, start: int, stop: int) -> bool:
    return bool(((numbers >= start) & (numbers < stop)).all())


@kernel
def _add_leaves(
    sizes: Ints,
    roots: Ints,
    offsets: Ints,
    tested: Ints,
    thresholds: Floats,
    branches: Ints,
    leaves: Floats,
    parents: Floats,
    out: Floats,
) -> None:
    for tree in range(len(roots)):
        for i in range(len(out)):
            link = roots[tree]
            while link >= 0:
                cell, threshold = parents[tested[link], i], thresholds[link]
                link = branches[link, int(cell == threshold if sizes[tested[link]] else cell > threshold)]
            for k in range(leaves.shape[1]):
                out[i, offsets[tree] + k] += leaves[~link, k]
