"""Work on many nodes at once, telling how far it has come."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import TypeVar

from webbamt.core.base.compute import parallel_map
from webbamt.core.base.progress import Progress

Result = TypeVar("Result")


def for_each(
    nodes: Sequence[int], work: Callable[[int], Result], stage: str, progress: Progress
) -> dict[int, Result]:
    finished = count(1)

    def step(node: int) -> Result:
        result = work(node)
        progress(stage, next(finished) / len(nodes))
        return result

    return dict(zip(nodes, parallel_map(step, nodes), strict=True))
