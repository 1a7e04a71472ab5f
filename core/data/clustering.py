"""k-means++ seeding (Arthur and Vassilvitskii 2007), under any distance, as a start for EM."""

from collections.abc import Callable

import numpy as np

from webbamt.core.base.arrays import Floats, Ints


def kmeans_plus_plus(
    distances: Callable[[int], Floats], weights: Floats, count: int, random: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """The rows chosen as centres, each row's nearest centre, and its squared distance from that.

    `distances(row)` gives every row's squared distance from that one.
    """
    centres, clusters = np.empty(count, np.int64), np.zeros(len(weights), np.int64)
    nearest = np.full(len(weights), np.inf)
    for cluster in range(count):
        chances = weights * (nearest + 1e-12) if cluster else weights
        centres[cluster] = random.choice(len(weights), p=chances / chances.sum())
        gaps = distances(int(centres[cluster]))
        clusters[gaps < nearest] = cluster
        nearest = np.minimum(nearest, gaps)
    return centres, clusters, nearest
