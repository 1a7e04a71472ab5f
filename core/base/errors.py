"""The error for bad input, and helpers that word it."""

from collections.abc import Iterable

_LISTED = 8
"""The most names that a message suggests."""
_LONGEST = 200
"""The characters of a name that are compared and shown."""
_NEAR = 60
"""The least similarity, in percent, at which a name is taken for a misspelling."""


class InputError(ValueError):
    """A file, option or question that cannot be used. The message names the cause and the cure."""


def shortened(name: str) -> str:
    """A name as it stands in a message."""
    return name if len(name) <= _LONGEST else name[:_LONGEST] + "…"


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, pointing to the nearest known one, or to several if none is near."""
    from rapidfuzz import fuzz, process

    name, candidates = shortened(name), [shortened(candidate) for candidate in known]
    ranked = process.extract(name, candidates, scorer=fuzz.ratio, processor=str.casefold, limit=_LISTED)
    nearest = [repr(candidate) for candidate, _, _ in ranked]
    if ranked and ranked[0][1] >= _NEAR:
        hint = f" Did you mean {nearest[0]}?"
    else:
        which = "The nearest" if len(candidates) > _LISTED else f"The {what}s in use"
        hint = f" {which} are {', '.join(nearest)}." if ranked else ""
    return InputError(f"There is no {what} named {name!r}.{hint}")


def require(condition: object, fault: str) -> None:
    """For checks of stored data, whose ValueError the loader turns into an InputError."""
    if not condition:
        raise ValueError(fault)
