"""Deterministic nodes: columns that are sums, products or recodings of others."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from webbamt.core.base.arrays import Floats, StoredFloats
from webbamt.core.base.errors import require
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.data.values import from_cell
from webbamt.core.distributions.prediction import Categorical, Mixture, Prediction
from webbamt.core.distributions.scale import Scale
from webbamt.core.nodes.base import Conditional

LEAK = 1e-12
"""The probability of any other value: never drawn in practice, but it keeps every likelihood above zero."""
_WIDTHS = np.array([0, 1e-3, 3e-2, 1])
"""The sds of the point mass and of the leaks, in `spread`s: several, to grade misses of any size."""
_SHARES = np.array([1 - 3 * LEAK, LEAK, LEAK, LEAK])
MAX_CUTS, _SHOWN_RULES = 1000, 60
"""Limits on the size of a recoding, and of its description."""
_DIGITS = (2, 4, 6, 9, 16)
"""Significant digits to try for the coefficients, so that 1.8 is not stored as 1.79998."""


class Deterministic(Conditional):
    """A function of the parents. A numeric one leaks into Gaussians, so a near miss beats a far one."""

    deterministic: ClassVar[bool] = True

    scale: Scale
    spread: float

    @abstractmethod
    def with_parents(self, places: Sequence[int], count: int) -> Self:
        """The same function in a family of `count` parents, among which its inputs are at `places`."""

    def refit(self, family: Table, options: LearnOptions) -> Self:
        """Completions obey the function already, so there is nothing to estimate."""
        return self

    def predict(self, parents: Floats) -> Prediction:
        rows = np.ones((parents.shape[1], 1))
        return Mixture(
            rows * _SHARES,
            self.evaluate(parents)[:, None].repeat(4, axis=1),
            rows * _WIDTHS * self.spread,
            self.scale,
        )

    def check(self, child: Column, parents: Schema) -> None:
        require(self.spread > 0, "the spread must be positive")


class Formula(Deterministic):
    """intercept + Σ coefficient · parent or, for a `product`, intercept · Π parent ^ coefficient; rounded."""

    name: ClassVar[str] = "formula"
    invertible: ClassVar[bool] = True

    intercept: float
    coefficients: StoredFloats
    product: bool = False

    @classmethod
    def fit(cls, family: Table, options: LearnOptions) -> Self:
        return cls.nearest(family.schema[0], family.cells[:, family.weights > 0], product=False)

    @classmethod
    def nearest(cls, child: Column, cells: Floats, product: bool) -> Self:
        """Least squares on `cells[column, row]`, the child first, with the fewest digits that do as well."""
        scale, spread = Scale.of(child), float(cells[0].std()) or 1.0
        numbers = np.log(cells[:, (cells > 0).all(axis=0)]) if product else cells
        centred = numbers - numbers.mean(axis=1, keepdims=True)
        sizes = np.maximum(centred[1:].std(axis=1), 1e-300)
        slopes = np.linalg.lstsq(centred[1:].T / sizes, centred[0])[0] / sizes
        formulas = []
        for digits in _DIGITS:
            short = np.array([_shortened(slope, digits) for slope in slopes])
            rest = numbers[0] - short @ numbers[1:]
            level = float(np.exp(np.median(rest)) if product else (rest.min() + rest.max()) / 2)
            for intercept in (float(product), _shortened(level, digits)):
                formula = cls(
                    scale=scale, spread=spread, intercept=intercept, coefficients=short, product=product
                )
                formulas.append(formula)
                if formula.holds(cells):
                    return formula
        return formulas[-1]

    def holds(self, cells: Floats) -> bool:
        """Whether it reproduces the child in every row, up to the rounding of ties."""
        slack = 0.505 * self.scale.step + 1e-9 * self.spread + 1e-14 * np.abs(cells[0])
        return bool((np.abs(self._unrounded(cells[1:]) - cells[0]) <= slack).all())

    def _unrounded(self, parents: Floats, without: int | None = None) -> Floats:
        """The formula's value, leaving out the term of the parent at `without`."""
        values = np.full(parents.shape[1], self.intercept)
        with np.errstate(all="ignore"):
            for place, (coefficient, cells) in enumerate(zip(self.coefficients, parents, strict=True)):
                if coefficient and place != without:
                    values = values * cells**coefficient if self.product else values + coefficient * cells
        return np.asarray(np.nan_to_num(values, posinf=1e150, neginf=-1e150))

    def evaluate(self, parents: Floats) -> Floats:
        return self.scale.nearest(self._unrounded(parents))

    def slope(self, place: int, parents: Floats) -> Floats:
        coefficient = self.coefficients[place]
        if not (self.product and coefficient):
            return np.full(parents.shape[1], coefficient)
        with np.errstate(all="ignore"):
            return np.asarray(
                coefficient * parents[place] ** (coefficient - 1) * self._unrounded(parents, place)
            )

    def invert(self, place: int, parents: Floats, child: Floats) -> Floats:
        coefficient, others = self.coefficients[place], self._unrounded(parents, place)
        if not coefficient:
            return np.full(len(child), np.nan)
        with np.errstate(all="ignore"):
            return np.asarray(
                (child / others) ** (1 / coefficient) if self.product else (child - others) / coefficient
            )

    def with_parents(self, places: Sequence[int], count: int) -> Self:
        return self.model_copy(update={"coefficients": np.bincount(places, self.coefficients, count)})

    @property
    def parameter_count(self) -> int:
        return int(np.count_nonzero(self.coefficients)) + 1

    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        firsts, gaps = np.array([even_spacing(parent) or (0, 1) for parent in parents]).reshape(-1, 2).T
        slopes = self.coefficients / gaps
        terms = [(parent.name, b) for parent, b in zip(parents, slopes.tolist(), strict=True) if b]
        intercept = self.intercept - slopes @ firsts
        constant = [] if intercept == self.product else [f"{intercept:.10g}"]
        if self.product:
            text = " × ".join(constant + [name if b == 1 else f"{name}^{b:.10g}" for name, b in terms])
        else:
            text = ""
            for name, b in terms:
                text += (" − " if b < 0 else " + ") + (name if abs(b) == 1 else f"{abs(b):.10g} × {name}")
            text = ("".join(constant) + text).removeprefix(" + ").strip()
        return {"formula": f"{child.name} = {text}"}

    def check(self, child: Column, parents: Schema) -> None:
        super().check(child, parents)
        require(not child.categorical, "a formula needs a numeric column")
        require(self.coefficients.shape == (len(parents),), "a formula needs a coefficient for each parent")


class Recoding(Deterministic):
    """A step function of the parent at `place`: `values[i]` between `cuts[i - 1]` and `cuts[i]`."""

    name: ClassVar[str] = "recoding"

    states: int
    place: int
    cuts: StoredFloats
    values: StoredFloats

    @classmethod
    def fit(cls, family: Table, options: LearnOptions) -> Self:
        return cls.through(family.schema[0], *family.cells[:2, family.weights > 0])

    @classmethod
    def through(cls, child: Column, cells: Floats, parent: Floats) -> Self:
        """The function that gives the child's `cells`, with each cut midway between two of the parent's."""
        inputs, first = np.unique(parent, return_index=True)
        outputs = cells[first]
        steps = np.flatnonzero(np.diff(outputs))
        return cls(
            scale=Scale.of(child),
            spread=float(cells.std()) or 1.0,
            states=child.size,
            place=0,
            cuts=(inputs[steps] + inputs[steps + 1]) / 2,
            values=outputs[np.append(0, steps + 1)],
        )

    def evaluate(self, parents: Floats) -> Floats:
        return np.asarray(self.values[np.searchsorted(self.cuts, parents[self.place])])

    def with_parents(self, places: Sequence[int], count: int) -> Self:
        return self.model_copy(update={"place": places[0]})

    def predict(self, parents: Floats) -> Prediction:
        if not self.states:
            return super().predict(parents)
        return Categorical(self._table, np.searchsorted(self.cuts, parents[self.place]))

    @cached_property
    def _table(self) -> Floats:
        """[step, state]."""
        return np.where(self.values[:, None] == np.arange(self.states), 1 - LEAK * (self.states - 1), LEAK)

    @property
    def parameter_count(self) -> int:
        return len(self.values)

    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        parent = parents[self.place]
        if parent.categorical:
            cases, cells = list(parent.states), self.values[np.searchsorted(self.cuts, range(parent.size))]
        else:
            cuts = np.floor(self.cuts / parent.step) * parent.step if parent.step else self.cuts
            cases, cells = [*(f"up to {from_cell(parent, cut)}" for cut in cuts), "above"], self.values
        rules = [f"{case} → {from_cell(child, cell)}" for case, cell in zip(cases, cells, strict=True)]
        listed = "; ".join(rules[:_SHOWN_RULES]) + ("; …" if len(rules) > _SHOWN_RULES else "")
        return {"formula": f"{child.name} recodes {parent.name}: {listed}"}

    def check(self, child: Column, parents: Schema) -> None:
        super().check(child, parents)
        require(self.states == child.size, "the number of states differs from the column's")
        require(0 <= self.place < len(parents), "the recoded parent does not exist")
        require(self.cuts.ndim == 1 and (np.diff(self.cuts) > 0).all(), "the cuts must rise")
        require(len(self.cuts) <= MAX_CUTS, f"a recoding has at most {MAX_CUTS} cuts")
        require(self.values.shape == (len(self.cuts) + 1,), "a recoding needs a value between any two cuts")
        require(not self.states or np.isin(self.values, range(self.states)).all(), "a value is not a state")


def even_spacing(column: Column) -> tuple[float, float] | None:
    """The first state and the gap, if the states are evenly spaced numbers, whose codes can be summed."""
    try:
        numbers = [float(state) for state in column.states]
    except ValueError:
        return None
    gaps = {after - before for before, after in pairwise(numbers)}
    return (numbers[0], gaps.pop()) if len(gaps) == 1 and 0 < min(gaps) < math.inf else None


def _shortened(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")
