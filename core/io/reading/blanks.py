"""Whether a column's blanks are unknown values or mean "not applicable", as other columns show."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from webbamt.core.base.arrays import Bools, Floats
from webbamt.core.base.wording import listed, shown
from webbamt.core.data.precision import absent_cell
from webbamt.core.data.schema import NOT_APPLICABLE, Column, Condition
from webbamt.core.io.reading.draft import Draft
from webbamt.core.io.reading.options import ReadOptions

# Real tables have slips, so the rule need not be perfect: of the rows in a state, this share is blank,
PURITY = 0.97
# and such states hold this share of the blanks, and leave this share of the values outside.
COVER = 0.9
# Short of that, only the blanks in such states do not apply: this many, with values in most other rows.
LEAST_BLANKS = 10
MOST_STATES = 30
# The screening of all pairs looks at as many rows as this number of multiplications allows.
BUDGET = 2e10


class Witness(NamedTuple):
    """The column is blank where `condition` holds."""

    condition: Condition
    rows: Bools | None = None
    """The rows where it holds, if many blanks lie outside them too, as when answers are withheld."""


Cells: TypeAlias = tuple[Column, Floats]


def settle_blanks(drafts: Sequence[Draft], options: ReadOptions) -> None:
    """Give each column's blanks their meaning, and put `absent` in place of those that are not applicable."""
    kept = [draft for draft in drafts if draft.column]
    chosen = {name: column.blanks for name, column in options.columns.items()}
    columns = [(draft.column, draft.cells, draft.facts) for draft in kept if draft.column]
    witnesses = _find_witnesses(
        [(c, cells) for c, cells, facts in columns if facts["missing"] >= 3 and not chosen.get(c.name)],
        [(c, cells) for c, cells, facts in columns if _may_explain(c, facts.get("min"))],
    )
    for draft in kept:
        witness = witnesses.get(draft.name)
        meaning = chosen.get(draft.name) or ("not_applicable" if witness else "unknown")
        rows = witness.rows if witness else None
        # No option stands for blanks of both meanings, so those are left to be inferred.
        draft.settings["blanks"] = meaning if rows is None else None
        if meaning == "not_applicable" and draft.facts["missing"]:
            _mark_absent(draft, witness)
            draft.notes.append(f"{_meaning(witness)} To change that, set `blanks` to `unknown`.")


def find_conditions(columns: Sequence[Cells]) -> dict[str, Condition]:
    """By column name, the condition that explains nearly all of its blanks, if one does."""
    witnesses = _find_witnesses(
        [(column, cells) for column, cells in columns if np.isnan(cells).any()],
        [(column, cells) for column, cells in columns if _may_explain(column, np.fmin.reduce(cells))],
    )
    return {name: witness.condition for name, witness in witnesses.items() if witness.rows is None}


def _may_explain(column: Column, least: object) -> bool:
    return 1 < column.size <= MOST_STATES if column.categorical else least == 0


def _meaning(witness: Witness | None) -> str:
    if witness is None:
        return "Blanks mean not applicable. They are never filled."
    where = f"where {shown(witness.condition.column)} is {listed(witness.condition.states)}"
    if witness.rows is None:
        return f"Blanks mean not applicable: they occur {where}. They are never filled."
    return f"Blanks mean not applicable {where}, and are not filled there. The others are unknown."


def _find_witnesses(targets: Sequence[Cells], candidates: Sequence[Cells]) -> dict[str, Witness]:
    """For each target, the candidate that best explains its blanks, if any does so well enough."""
    if not targets:
        return {}
    rows = len(targets[0][1])
    work = len(targets) * sum(column.size or 2 for column, _ in candidates)
    size = int(np.clip(BUDGET / max(work, 1), 500, 20_000))
    sample = (
        np.sort(np.random.default_rng(0).choice(rows, size, replace=False)) if size < rows else slice(None)
    )
    blank = np.array([np.isnan(cells[sample]) for _, cells in targets], np.float32).T
    blanks = blank.sum(axis=0)
    found: dict[tuple[bool, int], list[tuple[float, int]]] = {}
    for position, (column, cells) in enumerate(candidates):
        members = _groups(column, cells[sample]).astype(np.float32)
        counts = members @ blank, members.sum(axis=1), blanks, len(blank)
        for partly in (False, True):
            evidence, _ = _judge(*counts, partly, slack=0.05)
            for target in np.flatnonzero(evidence > 0).tolist():
                found.setdefault((partly, target), []).append((-evidence[target], position))

    witnesses: dict[str, Witness] = {}
    for (partly, target), ranked in sorted(found.items()):
        name, missing = targets[target][0].name, np.isnan(targets[target][1])
        for _, position in [] if name in witnesses else sorted(ranked)[:3]:
            column, cells = candidates[position]
            groups = _groups(column, cells)
            hits, sizes = np.count_nonzero(groups[:, missing], axis=1), np.count_nonzero(groups, axis=1)
            evidence, pure = _judge(hits[:, None], sizes, missing.sum(keepdims=True), rows, partly)
            # Among many pairs of columns, some line up by chance.
            if evidence[0] > np.log(100 * len(candidates) * len(targets)):
                states = tuple((column.states or ("0",))[state] for state in np.flatnonzero(pure))
                share = float(sizes[pure[:, 0]].sum() / rows)
                within = np.isin(cells, np.flatnonzero(pure)) if partly else None
                witnesses[name] = Witness(Condition(column=column.name, states=states, share=share), within)
                break
    return witnesses


def _groups(column: Column, cells: Floats) -> Bools:
    """For each state, the rows that have it. A number has one state that matters: zero."""
    return np.asarray(cells == np.arange(column.size or 1)[:, None])


def _judge(
    hits: NDArray[np.number],
    sizes: NDArray[np.number],
    blanks: NDArray[np.number],
    rows: int,
    partly: bool,
    slack: float = 0,
) -> tuple[Floats, Bools]:
    """How strongly the states explain each column's blanks, 0 if they do not; and the states that do.

    `hits[state, column]` counts blanks. With b blanks and v values in n rows, chance alone lines them up
    once in C(n, b) times, and ln C(n, b) >= m ln(n / m) for m = min(b, v). Each state to choose from
    costs ln 2. To explain them `partly`, the states need only be blank, as c rows are by chance once in
    (n / b)^c times; each value in them costs ln n.
    """
    pure = (hits >= (PURITY - slack) * sizes[:, None]) & (hits > 0)
    covered = (hits * pure).sum(axis=0)
    leaked = ((sizes[:, None] - hits) * pure).sum(axis=0)
    values = rows - blanks
    holds = (covered >= (COVER - slack) * blanks) & (leaked <= (1 - COVER + slack) * values)
    fewer = np.maximum(np.minimum(covered, values - leaked), 1)
    evidence = fewer * np.log(rows / fewer)
    if partly:
        holds = (covered >= LEAST_BLANKS) & (blanks - covered < values - leaked)
        evidence = covered * np.log(rows / np.maximum(blanks, 1)) - leaked * np.log(rows)
    evidence = evidence - np.log(2) * len(sizes)
    return np.where(holds & (covered > 0), np.maximum(evidence, 1e-9), 0.0), pure


def _mark_absent(draft: Draft, witness: Witness | None) -> None:
    """The blanks in the witness's rows, or all of them."""
    assert draft.column is not None
    rows = witness.rows if witness else None
    meaning = {"absent_if": witness.condition if witness else "blank", "mixed_blanks": rows is not None}
    column, cells = draft.column.model_copy(update=meaning), draft.cells
    if column.categorical:
        states = column.states if NOT_APPLICABLE in column.states else (*column.states, NOT_APPLICABLE)
        absent = float(states.index(NOT_APPLICABLE))
        draft.column = column.model_copy(update={"states": states, "absent": absent})
    else:
        absent = absent_cell(column, cells[~np.isnan(cells)])
        draft.column = column.model_copy(update={"absent": absent})
    cells[np.isnan(cells) if rows is None else np.isnan(cells) & rows] = absent
