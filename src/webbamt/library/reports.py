"""A quality report in Python."""

import os
from pathlib import Path

from webbamt.core.analysis import Report, report_document
from webbamt.core.base.errors import InputError
from webbamt.library.answers import Record


class QualityReport(Record):
    """The report as REST gives it, which can also be saved for a privacy officer."""

    def to_html(self) -> str:
        """One page with no scripts or links, which names no label or value of the table."""
        return report_document(Report.model_validate(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_html` to a file whose name ends in .html."""
        path = Path(path).expanduser()
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is saved as HTML, so end {path.name!r} in .html.")
        path.write_bytes(self.to_html().encode())
