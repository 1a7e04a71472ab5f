"""How a DataFrame held a column, as the model file keeps it."""

from typing import TypeAlias

from webbamt.core.base.plain import Plain

Scalar: TypeAlias = bool | int | float | str


class StoredDtype(Plain):
    """Types have the names that pandas gives them. Any value that JSON lacks is kept as text."""

    label: Scalar | tuple[Scalar, ...]
    dtype: str
    inner: str | None = None
    """The type of a categorical's categories, or of the objects in a column of objects."""
    values: tuple[Scalar, ...] | None = None
    """The categories, or the objects that the states stand for."""
    ordered: bool = False
    unit: str | None = None
    """For dates that are written as numbers, what those count."""
