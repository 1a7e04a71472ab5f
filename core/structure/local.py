"""A score as reversals use it: one family at a time, with a stepwise choice of parents."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.structure.scores.base import Score, padded

Parents: TypeAlias = tuple[int, ...]
Families: TypeAlias = Mapping[int, Parents]
TIE = 1e-4
"""A gain in score below this is rounding noise."""


class LocalScore(ABC):
    def __init__(self, constraints: ArcConstraints) -> None:
        self.constraints = constraints
        self._selected: dict[tuple[int, Parents, Parents], Parents] = {}

    @abstractmethod
    def value(self, child: int, parents: Parents) -> float:
        """The family's score, less the cost of its arcs."""

    @abstractmethod
    def proposals(self, child: int, parents: Parents, others: Parents) -> Iterable[Collection[int]]:
        """Sets of nodes that may be worth adding from `others` or removing, the most promising first."""

    @abstractmethod
    def error(self, first: Families, second: Families) -> float:
        """The standard error of a gain."""

    @property
    def exhausted(self) -> bool:
        """Whether it has done its share of work. That is counted, so that no machine gets another graph."""
        return False

    def misfit(self, child: int, parents: Parents) -> float:
        """The log-likelihood that the family's model is seen to miss."""
        return 0.0

    def handicap(self, child: int, parents: Parents) -> float:
        """The log-likelihood that the model may miss even if these are the true parents."""
        return 0.0

    def gain(self, first: Families, second: Families) -> float:
        """By how much the first parents of some nodes score above the second."""
        return sum(self.value(node, first[node]) - self.value(node, second[node]) for node in sorted(first))

    def select(self, child: int, start: Parents, candidates: Iterable[int]) -> Parents:
        """A local optimum within the constraints, by stepwise selection from `start`."""
        pool = tuple(
            sorted(node for node in {*candidates, *start} if self.constraints.permitted[node, child])
        )
        if (child, start, pool) not in self._selected:
            parents = start
            while (better := self._step(child, parents, pool)) is not None:
                parents = better
            self._selected[child, start, pool] = parents
        return self._selected[child, start, pool]

    def _step(self, child: int, parents: Parents, pool: Parents) -> Parents | None:
        required, most = set(self.constraints.required[child]), self.constraints.max_parents
        if len(parents) > most:
            fewer = (tuple(p for p in parents if p != gone) for gone in parents if gone not in required)
            return max(fewer, key=lambda trial: self.value(child, trial), default=None)
        others = tuple(node for node in pool if node not in parents and len(parents) < most)
        for change in self.proposals(child, parents, others):
            trial = tuple(sorted({*parents} ^ {*change}))
            allowed = required.isdisjoint(change) and len(trial) <= most
            if allowed and self.value(child, trial) > self.value(child, parents) + TIE:
                return trial
        return None


class Exhaustive(LocalScore):
    """Any quick score, which tries every change of one parent."""

    def __init__(self, score: Score, constraints: ArcConstraints, arc_cost: float, rows: float) -> None:
        super().__init__(constraints)
        self._score, self._arc_cost = score, arc_cost
        self._least_penalty = arc_cost + math.log(max(rows, 1)) / 2
        self._values: dict[tuple[int, Parents], float] = {}

    def value(self, child: int, parents: Parents) -> float:
        if (child, parents) not in self._values:
            self._neighbours(child, parents, (child,))
        return self._values[child, parents]

    def error(self, first: Families, second: Families) -> float:
        """A log-likelihood ratio has about twice its mean as variance. A spared arc's penalty has none."""
        spared = max(sum(len(second[node]) - len(first[node]) for node in first), 0)
        return math.sqrt(2 * max(abs(self.gain(first, second)) - spared * self._least_penalty, 0))

    def proposals(self, child: int, parents: Parents, others: Parents) -> Iterable[Collection[int]]:
        nodes = (*(p for p in parents if p not in self.constraints.required[child]), *others)
        return [[nodes[int(np.argmax(self._neighbours(child, parents, nodes)))]]] if nodes else []

    def _neighbours(self, child: int, parents: Parents, nodes: Parents) -> list[float]:
        scores = self._score.neighbour_scores(np.array([child]), padded([parents]), np.array([nodes]))[
            0
        ].tolist()
        families = (tuple(sorted({*parents} ^ {node} - {child})) for node in nodes)
        return [
            self._values.setdefault((child, family), score - self._arc_cost * len(family))
            for family, score in zip(families, scores, strict=True)
        ]
