"""Finding deterministic relations: columns that are functions of others, beyond chance."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.data.people import headcounts, once_each
from webbamt.core.data.schema import OTHER, Column, Schema
from webbamt.core.nodes import (
    MAX_CUTS,
    Deterministic,
    Formula,
    Recoding,
    TrainingRows,
    even_spacing,
    presence_flag,
)

SCANNED_ROWS, MAX_TERMS = 2000, 16
"""They bound the scan for candidates, each of which is then checked on all rows."""
SPARE_ROWS = 12
"""A formula has to hold on this many more distinct rows than it has terms."""
MIN_SAVING = 15
"""The nats by which a relation must shorten a column's description length, counting its own."""
_UNEXPLAINED, _UNEXPLAINED_IMPUTED = 2e-3, 0.2
"""The most variance that rounding, or else imputed cells, may leave unexplained in a candidate formula."""
_POSITIVE_SHARE = 0.9
"""A factor must be positive in this share of the rows, since the scan uses logarithms."""
_MAX_SINGLETONS = 0.02
"""With more rows whose input occurs only once, a lookup table could be memorising them."""
_MIN_BAND_ROWS, _MAX_THIN_BANDS = 3, 0.1
"""Likewise if more than this share of the bands have fewer rows than this."""
_GAP_STEPS, _GAP_SPACINGS = 1.5, 6
"""A gap wider than this many rounding steps, and mean spacings of the rows, parts two clusters."""
_FREE_STEPS = 30
"""The scan gives up on a column that changes in half of the rows, after allowing this many changes."""


class Relation(NamedTuple):
    child: int
    inputs: tuple[int, ...]
    model: Deterministic


def find_relations(rows: TrainingRows, known: Bools) -> Iterator[Relation]:
    """Those that hold wherever their cells are `known`, the more natural way round first."""
    schema, cells, recodings = rows.schema, rows.cells, list(_recodings(rows, known))
    yield from (relation for relation in recodings if schema[relation.inputs[0]].categorical)
    numbers = np.array([not column.categorical and column.absent is None for column in schema])
    varied = cells.min(axis=1) < cells.max(axis=1)
    terms = varied & (numbers | [even_spacing(column) is not None for column in schema])
    factors = varied & numbers & (cells.min(axis=1) >= 0)
    found = [
        relation
        for product, columns in ((False, terms), (True, factors))
        for relation in _formulas(schema, cells, known, np.flatnonzero(columns), product)
    ]
    # A total is the sum of its parts: taken as a difference, a part could leave its bounds.
    for *_, index in sorted(
        (bool((m.coefficients < 0).any()), m.product, -child, i) for i, (child, _, m) in enumerate(found)
    ):
        child, inputs, model = found[index]
        yield Relation(child, inputs, model)
    # Last, because a product of few values can also be read backwards, as a recoding of its factors.
    yield from (relation for relation in recodings if not schema[relation.inputs[0]].categorical)


def find_presences(rows: TrainingRows, known: Bools) -> Iterator[Relation]:
    """For columns that may not apply: a categorical column, or a number's minimum, that says where."""
    schema, cells = rows.schema, rows.cells
    plainest_first = sorted(
        range(len(schema)), key=lambda j: (schema[j].absent is not None, not schema[j].categorical)
    )
    for child in (j for j, column in enumerate(schema) if column.absent is not None):
        absent = 1.0 * (cells[child] == schema[child].absent)
        for parent in plainest_first:
            both = known[child] & known[parent]
            flags, inputs = absent[both], cells[parent, both]
            if (
                parent == child
                or not flags.any()
                or flags.all()
                or inputs[flags.argmax()] in inputs[flags == 0]
            ):
                continue
            if not schema[parent].categorical and inputs[flags == 1].max() > inputs.min():
                continue
            rule = Recoding.through(presence_flag(schema[child]), flags, inputs)
            if not schema[parent].categorical:
                rule = rule.model_copy(update={"cuts": np.nextafter([inputs.min()], np.inf)})
            if len(rule.cuts) <= MAX_CUTS and np.array_equal(rule.evaluate(inputs[None]), flags):
                counts = np.bincount(flags[once_each(inputs, rows.people[both])].astype(np.int64))
                saving = -counts @ np.log(counts / counts.sum()) - schema[parent].size * math.log(2)
                if saving > MIN_SAVING and _is_shared(rule, inputs, rows.people[both], rows.min_count):
                    yield Relation(child, (parent,), rule)


def _formulas(
    schema: Schema, cells: Floats, known: Bools, columns: Ints, product: bool
) -> Iterator[tuple[int, tuple[int, ...], Formula]]:
    numbers = cells[columns, :SCANNED_ROWS]
    if product:
        usable = (numbers > 0).mean(axis=1) > _POSITIVE_SHARE
        columns, numbers = columns[usable], numbers[usable]
        numbers = np.log(numbers[:, (numbers > 0).all(axis=0)])
    if len(columns) < 2 or numbers.shape[1] <= SPARE_ROWS:
        return
    numbers = numbers - numbers.mean(axis=1, keepdims=True)
    numbers /= np.maximum(np.linalg.norm(numbers, axis=1, keepdims=True), 1e-300)
    correlations = numbers @ numbers.T
    unexplained = 1 / np.linalg.inv(correlations + 1e-9 * np.eye(len(columns))).diagonal()
    likely = unexplained < (_UNEXPLAINED if known[columns].all() else _UNEXPLAINED_IMPUTED)
    for place in np.flatnonzero(likely & [not schema[column].categorical for column in columns]):
        family = np.append(columns[place], columns[_terms(correlations, int(place))])
        rows = cells[family][:, known[family].all(axis=0)]
        family = family[_needed(np.log(rows[:, (rows > 0).all(axis=0)]) if product else rows)]
        family[1:].sort()
        rows = cells[family][:, known[family].all(axis=0)]
        if len(family) > 1 and np.unique(rows[:, :SCANNED_ROWS], axis=1).shape[1] >= len(family) + SPARE_ROWS:
            formula = Formula.nearest(schema[family[0]], rows, product)
            if formula.holds(rows):
                yield int(family[0]), tuple(family[1:].tolist()), formula


def _terms(correlations: Floats, target: int) -> list[int]:
    """Forward selection: the columns that in turn explain most of what is left of the target."""
    variances, covariances = correlations.diagonal().copy(), correlations[target].copy()
    factors = np.empty((0, len(variances)))
    terms: list[int] = []
    while len(terms) < MAX_TERMS and variances[target] > 1e-12:
        gains = np.where(variances > 1e-9, covariances**2 / np.maximum(variances, 1e-9), 0)
        gains[target] = 0
        best = int(gains.argmax())
        if not gains[best]:
            break
        factor = (correlations[best] - factors[:, best] @ factors) / math.sqrt(variances[best])
        variances, covariances = variances - factor**2, covariances - factor[target] * factor
        factors = np.vstack([factors, factor])
        terms.append(best)
    return terms


def _needed(numbers: Floats) -> Bools:
    """The first row, and the others without which its least-squares error would more than double."""
    needed: Bools = np.arange(len(numbers)) == 0
    if numbers.shape[1] >= len(numbers) + SPARE_ROWS:
        numbers = numbers - numbers.mean(axis=1, keepdims=True)
        numbers /= np.maximum(np.linalg.norm(numbers, axis=1, keepdims=True), 1e-300)
        inverse = np.linalg.pinv(numbers[1:] @ numbers[1:].T, hermitian=True)
        slopes = inverse @ (numbers[1:] @ numbers[0])
        error = float(np.square(numbers[0] - slopes @ numbers[1:]).sum())
        needed[1:] = (error < _UNEXPLAINED) & (slopes**2 > inverse.diagonal() * max(error, 1e-18))
    return needed


def _recodings(rows: TrainingRows, known: Bools) -> Iterator[Relation]:
    """A person counts once for each input. Pooled labels need not agree, so a rule is silent on them."""
    schema, cells = rows.schema, rows.cells
    pooled = cells == np.array([c.code(OTHER) if OTHER in c.states else np.nan for c in schema])[:, None]
    scanned = np.where(known[:, :SCANNED_ROWS], cells[:, :SCANNED_ROWS], np.nan)
    skipped = pooled[:, :SCANNED_ROWS]
    pairs = [
        (not schema[parent].categorical, -child, parent)
        for parent, order in enumerate(np.argsort(scanned, axis=1))
        for child in np.flatnonzero(_stepwise(scanned, parent, order[~skipped[parent, order]])).tolist()
    ]
    for _, negated, parent in sorted(pairs):
        child = -negated
        both = known[child] & known[parent] & ~pooled[parent]
        (outputs, inputs), people = cells[[child, parent]][:, both], rows.people[both]
        recoding = Recoding.through(schema[child], outputs, inputs)
        if (
            0 < len(recoding.cuts) <= MAX_CUTS
            and np.array_equal(recoding.evaluate(inputs[None]), outputs)
            and _is_significant(recoding, schema[parent], inputs[once_each(inputs, people)], len(schema))
            and _is_shared(recoding, inputs, people, rows.min_count)
        ):
            yield Relation(child, (parent,), recoding)


def _is_shared(recoding: Recoding, inputs: Floats, people: Ints, min_count: int) -> bool:
    """Whether enough people account for each of its entries."""
    steps = np.searchsorted(recoding.cuts, inputs)
    return bool(headcounts(steps, people, len(recoding.values)).min() >= min_count)


def _is_significant(recoding: Recoding, parent: Column, inputs: Floats, columns: int) -> bool:
    """Whether a step function that fits every row is a rule, and not chance or a close association."""
    distinct, repeats = np.unique(inputs, return_counts=True)
    step_of = np.searchsorted(recoding.cuts, distinct)
    rows, steps = np.bincount(step_of, repeats), len(recoding.values)
    totals = np.bincount(np.unique(recoding.values, return_inverse=True)[1], rows)
    cost = steps * (math.log(len(totals)) + math.log(len(distinct) / steps) + 1) + math.log(columns)
    if -(totals @ np.log(totals / len(inputs))) - cost < MIN_SAVING:
        return False
    if (repeats == 1).sum() <= _MAX_SINGLETONS * len(inputs) and (
        parent.categorical or steps == len(distinct)
    ):
        return True
    if parent.categorical or (rows < _MIN_BAND_ROWS).mean() > _MAX_THIN_BANDS:
        return False
    # Bands cut through a crowd of values. Groups that merely lie apart have a gap between them.
    ends = np.concatenate([[0], np.flatnonzero(np.diff(step_of)) + 1, [len(distinct)]])
    gaps = distinct[ends[1:-1]] - distinct[ends[1:-1] - 1]
    spacings = (distinct[ends[2:] - 1] - distinct[ends[:-2]]) / (rows[1:] + rows[:-1])
    return bool(np.median(gaps / np.maximum(_GAP_STEPS * parent.step, _GAP_SPACINGS * spacings)) <= 1)


@kernel
def _stepwise(cells: Floats, parent: int, order: Ints) -> Bools:
    """The columns that, in the `order` of a parent, change only where it does, and not in most rows."""
    out = np.zeros(len(cells), np.bool_)
    for child in range(len(cells)):
        last, steps, seen, broken = -1, 0, 0, child == parent
        for row in order:
            if broken:
                break
            if math.isnan(cells[parent, row]) or math.isnan(cells[child, row]):
                continue
            if last >= 0 and cells[child, row] != cells[child, last]:
                steps += 1
                broken = cells[parent, row] == cells[parent, last] or steps > _FREE_STEPS + seen // 2
            last, seen = row, seen + 1
        out[child] = steps > 0 and not broken
    return out
