"""The model of one family, by the kind of its child."""

from collections.abc import Sequence

import numpy as np

from webbamt.core.structure.flexible.counts import fit_count
from webbamt.core.structure.flexible.design import Design, Fit
from webbamt.core.structure.flexible.features import Features
from webbamt.core.structure.flexible.location_scale import fit_number
from webbamt.core.structure.flexible.logit import MAX_CLASSES, fit_label


def fit_family(features: Features, child: int, parents: Sequence[int]) -> Fit:
    """A logit, a location-scale model or, for a number with a heap, a hurdle model made of the two.

    Small counts get a negative binomial if that is likelier.
    """
    variable = features.variables[child]
    if not variable.responses:
        return fit_label(variable.classes, Design.of(features, parents, np.float32))
    if (beside := variable.beside_heap) is None:
        design = Design.of(features, parents, np.float64)
        fits = [fit_number(variable.responses, variable.ties, design)]
        if variable.ties and variable.counts is not None:
            fits.append(fit_count(variable.counts, variable.ties, design))
        return max(fits, key=lambda fit: fit.evidence)
    design, flags = Design.of(features, parents, np.float32), np.zeros(len(variable.classes))
    flags[beside] = 1
    hurdle, rest = fit_label(flags, design), fit_number(variable.responses, None, design.within(beside))
    rows, errors = hurdle.rows.copy(), np.zeros(len(flags), np.float32)
    rows[beside] += rest.rows
    errors[beside] = rest.residuals[0] * (len(flags) / len(beside)) ** 0.5
    return Fit(hurdle.evidence + rest.evidence, rows, np.vstack([errors, hurdle.residuals]), rest.regression)


def work(features: Features, child: int, parents: Sequence[int]) -> int:
    """About proportional to the time of a fit: its inputs times its outputs, each with an overhead."""
    variable = features.variables[child]
    outputs = 2 if variable.responses else min(len(variable.linear), MAX_CLASSES)
    return (8 + len(features.places(parents))) * (4 + outputs)
