"""The texts that people and programs write in place of a value."""

SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#Н/Д"}
# Never a label.
CERTAIN = frozenset({"?", "NULL", "NaN", "nan", "NaT", "<NA>", "\\N", *SPREADSHEET_ERRORS})
# A label as often as not (NA is North America), so the rest of the file decides.
DOUBTFUL = frozenset({"na", "n/a", "n.a.", "n.a", "null", "-", "--", "---", "–", "—", ".", "..", "...", "…"})
# Blanks only among measurements and dates.
WORDS = frozenset(
    {
        "none",
        "nil",
        "missing",
        "unknown",
        "undefined",
        "blank",
        "(blank)",
        "empty",
        "no data",
        "not available",
    }
    | {"not applicable", "(not applicable)", "n/d", "nd", "n.d.", "k.a.", "н/д", "tbd", "*", "??", "???"}
    | {"inf", "-inf", "+inf", "infinity", "-infinity", "+infinity", "∞", "-∞", "0000-00-00"}
)
_FOLDED = frozenset(marker.lower() for marker in CERTAIN) | DOUBTFUL | WORDS


def is_marker(text: str) -> bool:
    """Whether a text means a blank where a number or a date is expected."""
    return text.lower() in _FOLDED


def all_markers() -> list[str]:
    """Every such text, in lower case."""
    return sorted(_FOLDED)
