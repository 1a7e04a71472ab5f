"""The apostrophe that keeps a spreadsheet from running CSV text as a formula, and its removal."""

import pyarrow as pa
import pyarrow.compute as pc

# Text that already has apostrophes in front gets one more, so that removing one always restores it.
FORMULA = r"'*(?:[\t\r]| *[=+\-@＝＋－＠])"
SIGNED_NUMBER = r"^ *[-+][0-9.,]*[0-9](?:[eE][-+]?[0-9]+)? *%?$"


def escaped(texts: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(texts, f"^{FORMULA}")
    if not pc.any(risky).as_py():
        return texts
    marked = pc.replace_substring_regex(texts, f"^({FORMULA})", r"'\1")
    return pc.if_else(pc.match_substring_regex(texts, SIGNED_NUMBER), texts, marked)


def restored(texts: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(texts, "'")).as_py():
        return texts
    return pc.replace_substring_regex(texts, f"^'({FORMULA})", r"\1")
