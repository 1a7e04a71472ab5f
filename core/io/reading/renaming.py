"""Choices for columns, kept when another encoding or header row gives those columns other names."""

from collections.abc import Sequence
from dataclasses import replace

from webbamt.core.base.wording import listed
from webbamt.core.io.reading.raw import Raw


def with_renamed_choices(raw: Raw, former: Sequence[str]) -> Raw:
    """The choices that were made under the `former` names pass to the columns in the same places.

    If the columns are no longer as many, those choices are dropped, with a note.
    """
    names, chosen = raw.table.column_names, raw.settings.columns
    gone = set(former).difference(names).intersection(chosen)
    if not gone:
        return raw
    heirs = dict(zip(former, names, strict=True)) if len(former) == len(names) else {}
    columns = {heirs[name]: choices for name, choices in chosen.items() if name in gone and name in heirs}
    columns |= {name: choices for name, choices in chosen.items() if name not in gone}
    notes = (
        [] if heirs else [f"The choices for {listed(sorted(gone))} were dropped: no column has that name."]
    )
    return replace(
        raw, settings=raw.settings.model_copy(update={"columns": columns}), notes=raw.notes + notes
    )
