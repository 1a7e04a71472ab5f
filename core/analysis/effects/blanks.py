"""Rows with blanks: the complete rows stand for them, by inverse probability weighting."""

from dataclasses import replace

import numpy as np

from webbamt.core.analysis.effects.overlap import EXTRAPOLATED, NOTED, inverse_weights, refuse_gaps
from webbamt.core.analysis.effects.stacking import Stack, assign_folds
from webbamt.core.base.errors import InputError
from webbamt.core.base.wording import counted, listed
from webbamt.core.data.schema import BLANK
from webbamt.core.data.table import Table

_CURE = "Leave the columns with most blanks out of `adjust`, or choose other rows with `among`."


def complete_rows(family: Table, least: int, seed: int) -> tuple[Table, list[str]]:
    """At `least` so many rows without blanks, weighted to stand for all, and notes.

    This is unbiased if blanks depend only on the columns that have none. Filling a confounder's blanks, or
    taking them for a state, would leave a part of its confounding in.
    """
    complete, counts = np.asarray(~family.missing.any(axis=0)), family.missing.sum(axis=1)
    if complete.all():
        return family, []
    names = listed(family.schema[j].name for j in np.argsort(-counts, kind="stable") if counts[j])
    if complete.sum() < least:
        raise InputError(
            f"Blanks in {names} leave only {counted(int(complete.sum()), 'complete row')}. {_CURE}"
        )
    known = family.select(np.flatnonzero(np.ptp(family.cells, axis=1) > 0).tolist())  # NaN if any is blank
    blanks = replace(known, schema=(BLANK, *known.schema), cells=np.vstack([~complete, known.cells]))
    everyone, having = np.ones_like(complete), f"values of {names}"
    refuse_gaps(known, everyone, complete, having, _CURE)
    chances = Stack(blanks, assign_folds(blanks.cells[0], blanks.people, seed), seed).fitted[0]
    weights, overlap = inverse_weights(1 / np.maximum(chances, 1e-12), everyone, complete)
    notes = [
        f"Of {family.rows:,} rows, {int((~complete).sum()):,} have blanks, in {names}. The complete rows are "
        "weighted to stand for them, which assumes that blanks depend only on the columns that have none."
    ]
    if overlap.share >= NOTED:
        notes.append(f"{overlap.described(known, having)}. {EXTRAPOLATED}")
    weights = family.weights * weights
    return family.reweighted(weights / weights[complete].mean()).take(complete), notes
