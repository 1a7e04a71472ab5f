"""Keeping the latest progress of a body, however often it reports."""

import math
import threading

from webbamt.app.db.models import Json

MOST_SCORES = 200


class Tracker:
    """A `Progress` whose history of scores is thinned evenly as it grows, and always ends on the latest."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: tuple[str, float] | None = None
        self._kept: list[float] = []
        self._last: list[float] = []
        self._seen = 0
        self._stride = 1

    def __call__(self, stage: str, fraction: float, score: float | None = None) -> None:
        with self._lock:
            self._latest = stage, min(1.0, max(0.0, float(fraction)))
            if score is None or not math.isfinite(score):
                return
            self._last = [float(score)]
            if self._seen % self._stride == 0:
                self._kept.append(self._last.pop())
            self._seen += 1
            if len(self._kept) > MOST_SCORES:
                self._kept = self._kept[::2]
                self._stride *= 2

    @property
    def scores(self) -> list[float]:
        return self._kept + self._last

    def news(self) -> Json | None:
        """The progress, if it has changed since the last call."""
        with self._lock:
            latest, self._latest = self._latest, None
            return {"stage": latest[0], "fraction": latest[1], "scores": self.scores} if latest else None
