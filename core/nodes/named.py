"""From the name of a model in the options to its class."""

from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.nodes.base import Conditional, models
from webbamt.core.nodes.constant import Constant


def fit_named(family: Table, options: LearnOptions) -> Conditional:
    """Fit the model that the options name for this family; for `auto`, the classical one.

    It gives numbers that may not apply no special care, as `hurdle.fit_family` does.
    """
    child, *parents = family.schema
    if child.size == 1 or (not child.categorical and _is_constant(family)):
        return Constant.fit(family, options)
    if not child.categorical:
        name: str = "gaussian" if options.continuous == "auto" else options.continuous
    elif all(parent.categorical for parent in parents):
        name = "table"
    else:
        name = "logit" if options.classifier == "auto" else options.classifier
    return models()[name].fit(family, options)


def requested_model(child: Column, options: LearnOptions) -> str:
    """The name that the options give for a child of this kind, which may be `auto`."""
    return options.classifier if child.categorical else options.continuous


def has_fast_refit(name: str) -> bool:
    """Whether a name in the options is that of a model which EM can refit in every iteration."""
    return name != "auto" and models()[name].fast_refit


def _is_constant(family: Table) -> bool:
    cells = family.cells[0][family.weights > 0]
    return len(cells) > 0 and bool(cells.min() == cells.max())
