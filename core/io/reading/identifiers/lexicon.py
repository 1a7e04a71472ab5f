"""The names of people and things in the tables of all of Faker's locales.

Collecting them takes half a second, so they are kept as text in the user's cache folder.
"""

import pkgutil
import re
import tempfile
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Literal, TypeAlias

from webbamt.core.base.wording import folded

Kind: TypeAlias = Literal["given", "family", "things"]

VERSION = 2
"""Of the cached files. It must rise when `_TABLES` or `folded` changes."""
# Faker's providers, and the names of their tables.
_TABLES: dict[Kind, dict[str, str]] = {
    "given": {"person": r"(first|middle)_.*names.*"},
    "family": {"person": r".*last_.*names.*"},
    "things": {
        "address": "cities|city_names|countries|states|provinces|counties|regions",
        "job": "jobs",
        "color": "all_colors",
        "lorem": "word_list",
    },
}
_LOADING = threading.Lock()


def known(kind: Kind) -> frozenset[str]:
    """Given names, family names, or places, jobs, colours and common words; all folded."""
    with _LOADING:  # Faker's modules import each other, so two threads could see them half loaded.
        return _load(kind)


@cache
def _load(kind: Kind) -> frozenset[str]:
    from platformdirs import user_cache_path

    path = user_cache_path("webbamt", appauthor=False) / f"{kind}-{VERSION}-{metadata.version('faker')}.txt"
    with suppress(OSError, UnicodeError):
        if (lines := path.read_bytes().decode()).endswith("\n\n"):  # or else it is cut off
            return frozenset(lines[:-2].split("\n"))
    entries = _collect(kind)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            written = Path(folder, path.name)
            written.write_bytes("\n".join([*entries, "\n"]).encode())
            written.replace(path)
    return entries


def _collect(kind: Kind) -> frozenset[str]:
    entries: set[str] = set()
    for provider, pattern in _TABLES[kind].items():
        package = import_module(f"faker.providers.{provider}")
        for module in pkgutil.iter_modules(package.__path__):
            tables = vars(getattr(import_module(f"{package.__name__}.{module.name}"), "Provider", object))
            for name, table in tables.items():
                if re.fullmatch(pattern, name) and isinstance(table, tuple | list | dict | set):
                    entries.update(entry for entry in table if isinstance(entry, str))
    return frozenset(folded("\n".join(entries)).split("\n")) - {""}
