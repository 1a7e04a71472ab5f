"""A column while it is being decided."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.data.schema import Column, Identifier
from webbamt.core.io.reading.profile import ColumnProfile, Doubt


@dataclass
class Draft:
    name: str
    column: Column | None = None
    """None if it is left out."""
    cells: Floats = field(default_factory=lambda: np.empty(0))
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    """The fields of ColumnOptions that are in force."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Further fields of the profile."""
    identifier: Identifier | None = None
    """What it is taken for, if it identifies people or records."""

    @classmethod
    def left_out(cls, name: str, reason: str) -> "Draft":
        return cls(name, notes=[f"Left out: {reason}. To keep it, set its `kind`."])

    @classmethod
    def in_doubt(cls, name: str, doubt: Doubt) -> "Draft":
        return cls(name, facts={"doubt": doubt})

    def profile(self) -> ColumnProfile:
        kind = self.column.kind if self.column else "ignored"
        states = self.column.states if self.column else ()
        # A column in doubt has no kind in force: sent back as an option, "ignored" would stick.
        settings = self.settings | ({} if "doubt" in self.facts else {"kind": kind})
        fields = {
            "name": self.name,
            "kind": kind,
            "identifier": self.identifier,
            "states": states,
            "notes": self.notes,
            "settings": settings,
        }
        return ColumnProfile.model_validate(fields | self.facts)
