"""What an effect takes for granted about the columns and their order, as notes."""

from collections.abc import Iterator

import numpy as np

from webbamt.core.analysis.effects.overlap import NOTED
from webbamt.core.analysis.effects.question import Estimate
from webbamt.core.analysis.effects.study import Study
from webbamt.core.base.wording import listed, shown
from webbamt.core.data.schema import OTHER
from webbamt.core.data.table import Table

_NAMED = 8


def assumptions(
    study: Study, table: Table, assumed: tuple[str, ...], if_after: Estimate | None
) -> Iterator[str]:
    order, adjusted, subgroup = study.order, study.names(study.adjust), study.names(study.subgroup)
    treatment, outcome = map(shown, study.names((study.treatment, study.outcome)))
    if order.backwards:
        yield (
            f"The network has {outcome} before {treatment}. If that is right, this figure is only an "
            "association. If it is wrong, learn again with `tiers`."
        )
    if assumed:
        otherwise = if_after and "{estimate:,.4g} ({low:,.4g} to {high:,.4g})".format(**dict(if_after))
        yield (
            f"The data do not settle the order of {listed(assumed, _NAMED)}: each is assumed to come before "
            f"{treatment}, and is adjusted for. Take any that comes after it out of `adjust`, or learn again "
            "with `tiers`." + (f" Without them all, the effect is {otherwise}." if otherwise else "")
        )
    if names := [name for name in subgroup if name in order.open and name not in assumed]:
        yield f"The subgroup assumes that {treatment} does not change {listed(names, _NAMED)}."
    if names := [name for name in order.after if name in adjusted]:
        yield (
            f"The network has {listed(names, _NAMED)} after {treatment} or {outcome}. Adjusting for what "
            "comes after can hide a part of the effect, or make one up."
        )
    if names := [name for name in order.after if name not in adjusted]:
        yield (
            f"Not adjusted for {listed(names, _NAMED)}, which can only come after {treatment} or "
            f"{outcome}, by your constraints or by settled arcs."
        )
    if names := [name for name in (*order.before, *order.open) if name not in (*adjusted, *subgroup)]:
        yield f"Not adjusted for {listed(names, _NAMED)}, which may come before {treatment} and confound it."
    nodes = {*order.before, *order.open, *order.after, *study.names((study.treatment, study.outcome))}
    if names := [column.name for column in table.schema if column.name not in nodes]:
        yield f"Not adjusted for {listed(names, _NAMED)}, which the table has and the network lacks."
    for j in study.adjust:
        column = table.schema[j]
        if OTHER in column.states and (share := np.mean(table.cells[j] == column.code(OTHER))) >= NOTED:
            yield (
                f"{shown(column.name)} is adjusted for only in part: its rare labels, with {share:.0%} of "
                "the rows, count as one. Any confounding among them remains."
            )
    if study.schema[study.outcome].clock:
        yield f"The effect on {outcome} is in seconds."
    yield (
        "The interval covers sampling noise. "
        f"It assumes that nothing else causes both {treatment} and {outcome}."
    )
