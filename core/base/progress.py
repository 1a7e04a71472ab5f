"""How long work tells its caller where it is."""

from typing import Protocol


class Progress(Protocol):
    """Receives a stage in plain words, the share of the work done, and the current score if there is one.

    It may be called often and from any thread, so a receiver does its own throttling.
    """

    def __call__(self, stage: str, fraction: float, score: float | None = None) -> None: ...


def silent(stage: str, fraction: float, score: float | None = None) -> None:
    """Ignore progress."""


def portion(progress: Progress, start: float, stop: float) -> Progress:
    """Progress for a step that takes the whole from `start` to `stop`."""

    def report(stage: str, fraction: float, score: float | None = None) -> None:
        progress(stage, start + (stop - start) * fraction, score)

    return report
