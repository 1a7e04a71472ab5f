"""Which of many adjustments move an answer furthest, judged by linear regressions on the network's rows."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.inference.evidence import Evidence
from webbamt.core.inference.ida.adjustments import Adjustment, Step
from webbamt.core.network import Network

_ROWS, _COMMON_STATES = 8192, 8
_FEWEST = 6
"""Of the adjustments that are chosen, unless the others have the same effects."""
_RIDGE = 1e-4
"""Against columns that are functions of each other."""
_NEGLIGIBLE = 0.002
"""A change in a probability, or in a mean in units of its sd."""


def widest(evidence: Evidence, found: Mapping[Adjustment, set[int]], most: int) -> list[Adjustment]:
    """Up to so many, each the one that widens the targets' ranges most beyond those before it.

    A line misjudges a curved effect, so a few are always taken: the one that adjusts for least, and then
    those whose effects lie farthest from all that are chosen.
    """
    steps, targets = {step for adjustment in found for step in adjustment}, set().union(*found.values())
    nodes = sorted(targets.union(*({node, *(adjusted or ())} for node, adjusted in steps)))
    features = _features(evidence.original, nodes, evidence.interventions)
    owners = np.repeat(nodes, [len(features[node]) for node in nodes])
    places = {node: np.flatnonzero(owners == node).tolist() for node in nodes}
    matrix = np.vstack(list(features.values()))
    covariance, change = np.atleast_2d(np.cov(matrix[:, 1:])), matrix[:, 0] - matrix[:, 1:].mean(axis=1)
    ridged = covariance + _RIDGE * np.eye(len(owners))

    @cache
    def effect(step: Step) -> Floats:
        own = places[step.node]
        inputs = own + [place for node in step.adjusted or () for place in places[node]]
        moved = np.append(change[own], np.zeros(len(inputs) - len(own)))
        return np.asarray(np.linalg.solve(ridged[inputs][:, inputs], moved) @ covariance[inputs])

    effects = np.zeros((len(found), len(owners)))
    for row, (adjustment, affected) in enumerate(found.items()):
        columns = [place for node in affected for place in places[node]]
        effects[row, columns] = np.sum([effect(step) for step in adjustment], axis=0)[columns]
    chosen = [int(np.argmin([sum(len(step.adjusted or ()) for step in adjustment) for adjustment in found]))]
    while len(chosen) < most:
        low, high = effects[chosen].min(axis=0, initial=0), effects[chosen].max(axis=0, initial=0)
        gains = np.linalg.norm(effects - effects.clip(low, high), axis=1)
        if gains.max() < _NEGLIGIBLE and len(chosen) < _FEWEST:
            gains = np.linalg.norm(effects[:, None] - effects[chosen], axis=2).min(axis=1)
        if gains.max() < _NEGLIGIBLE:
            break
        chosen.append(int(gains.argmax()))
    return [list(found)[row] for row in chosen]


def _features(network: Network, nodes: list[int], interventions: Mapping[int, float]) -> dict[int, Floats]:
    """[feature, row]: indicators of common states, or a standardised number. Row 0 has the interventions."""
    sample, features = network.draw(slice(0, _ROWS), seed=0), {}
    for node in nodes:
        column, cells = network.schema[node], sample[node]
        cells[0] = interventions.get(node, cells[0])
        if column.categorical:
            common = np.bincount(cells.astype(np.int64)).argsort(kind="stable")[-_COMMON_STATES:]
            features[node] = (cells == np.union1d(common, cells[:1])[:, None]).astype(np.float64)
        else:
            features[node] = cells[None] / (cells[1:].std() or 1)
    return features
