"""Reporting the progress of one stage of longer work."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import TypeVar

from webbamt.core.base.compute import parallel_map
from webbamt.core.base.progress import Progress

Result = TypeVar("Result")


def map_with_progress(
    items: Sequence[int], work: Callable[[int], Result], stage: str, progress: Progress
) -> dict[int, Result]:
    """`work` of each item, in parallel, reporting the share of the items done."""
    finished = count(1)

    def step(item: int) -> Result:
        result = work(item)
        progress(stage, next(finished) / len(items))
        return result

    return dict(zip(items, parallel_map(step, items), strict=True))


def without_score(progress: Progress, name: str | None = None) -> Progress:
    """For a step whose scores do not compare with those of the whole. A `name` replaces its stage names."""
    return lambda stage, fraction, score=None: progress(name or stage, fraction)
