"""What is looked at to tell an identifier: the words of a column's name, and its commonest values."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.arrow import from_numpy
from webbamt.core.io.reading.entries import PADDING, Entries
from webbamt.core.io.reading.identifiers.vocabulary import Sense, senses
from webbamt.core.io.reading.markers import is_marker

JUDGED = 100
"""How many different values are looked at."""
COUNTED = 20_000
"""How many numbers are counted to find the commonest."""
FEW = 7
_FLAT = (np.arange(40) + 0.5) / 40
_BELL = np.array([NormalDist().inv_cdf(share) for share in _FLAT])


@dataclass(frozen=True)
class Candidate:
    entries: Entries
    senses: tuple[Sense | None, ...]
    texts: list[str]
    """The commonest different values, which are those that a network would keep."""
    size: int
    """The number of different values in `rows` filled cells."""
    rows: int
    numbers: Floats | None = None
    """The values, if they are whole numbers."""

    @classmethod
    def of_numbers(cls, entries: Entries, numbers: Floats) -> Self:
        sample = numbers[:: len(numbers) // COUNTED + 1]
        levels, counts = np.unique(sample, return_counts=True)
        texts = [f"{level:.0f}" for level in levels[_commonest(counts)].tolist()]
        return cls(entries, senses(entries.name), texts, len(levels), len(sample), numbers)

    @classmethod
    def of_texts(cls, entries: Entries) -> Self:
        if entries.hardly_repeats:
            texts = [str(text).strip(PADDING) for text in entries.spread(10, JUDGED // 10).to_pylist()]
            size = rows = len(entries.array) - entries.array.null_count
        else:
            counts = np.where(entries.empty, 0, entries.distinct.counts)
            texts = entries.distinct.texts.take(from_numpy(_commonest(counts))).to_pylist()
            size, rows = int(np.count_nonzero(counts)), int(counts.sum())
        texts = [text[:200] for text in dict.fromkeys(texts) if text and not is_marker(text)]
        return cls(entries, senses(entries.name), texts, size, rows)

    @property
    def ordinary(self) -> bool:
        """Whether the name is that of a thing or quantity: `customer city`, but not `store manager`."""
        known = [sense for sense in self.senses if sense not in (None, "label", "serial", "key")]
        return known[-1:] in (["thing"], ["quantity"])

    @property
    def tapers(self) -> bool:
        """Whether the numbers thin out towards their ends. Those that are given out fill blocks evenly.

        Their quantiles are plotted against those of a normal, a log-normal and a uniform distribution.
        """
        if self.numbers is None or self.size < 30:
            return False
        quantiles = np.quantile(self.numbers[:: len(self.numbers) // COUNTED + 1], _FLAT)
        if not 0 <= quantiles[0] < quantiles[-1]:
            return False
        bell = min(_misfit(quantiles, _BELL), _misfit(np.log1p(quantiles), _BELL))
        return bell < min(0.03, _misfit(quantiles, _FLAT) / 3)

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in self.texts) / len(self.texts)


def _misfit(x: Floats, y: Floats) -> float:
    return float(1 - np.corrcoef(x, y)[0, 1] ** 2)


def _commonest(counts: Ints) -> Ints:
    """Ties are broken at random, or a sorted column would be judged by its start."""
    used = np.flatnonzero(counts)
    if len(used) <= JUDGED:
        return used
    ranks = counts[used] + np.random.default_rng(0).random(len(used))
    return used[np.argpartition(-ranks, JUDGED)[:JUDGED]]
