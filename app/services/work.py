"""What data sets, networks, outputs and reports have in common."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import IO, Any, TypeVar

from webbamt.app.db.models import Json, Record
from webbamt.app.services.requests import MAX_NAME
from webbamt.app.services.views import Page, WorkProgress
from webbamt.app.services.workspace import Kind, Workspace
from webbamt.app.settings import Settings
from webbamt.core.api.requests import TableFormat
from webbamt.core.base.errors import InputError
from webbamt.core.io.reading.options import ReadOptions

View = TypeVar("View")


@dataclass(frozen=True)
class Upload:
    file: IO[bytes]
    given_name: str

    @property
    def size(self) -> int:
        return self.file.seek(0, os.SEEK_END)

    @property
    def filename(self) -> str:
        """Without folders, whichever way their slashes lean, and without control characters."""
        name = PureWindowsPath(self.given_name).name
        return "".join(filter(str.isprintable, name)).strip()[-MAX_NAME:] or "upload"

    @property
    def stem(self) -> str:
        return PureWindowsPath(self.filename.removesuffix(".gz")).stem.strip() or self.filename


@dataclass(frozen=True)
class Download:
    """A table as a file that is made while it is sent."""

    name: str
    format: TableFormat
    pieces: Iterator[bytes]

    @property
    def filename(self) -> str:
        return f"{self.name}.{self.format}"

    @property
    def media_type(self) -> str:
        from webbamt.core.io.writing import FORMATS

        return FORMATS[self.format]


def check_workbook(settings: Settings, format: TableFormat, rows: int, columns: int) -> None:
    """A workbook is slow to write and cannot be sent until it is whole, so it has a limit of its own."""
    from webbamt.core.io.writing import check_size

    check_size(format, rows, columns)
    if format == "xlsx" and rows * columns > settings.max_xlsx_cells:
        raise InputError(
            f"An xlsx download has at most {settings.max_xlsx_cells:,} cells, and this one would have "
            f"{rows * columns:,}. Ask for csv or parquet."
        )


def stored_options(settings: Settings, options: ReadOptions) -> Json:
    """Reading options as a record or a job keeps them."""
    if len(options.columns) > settings.max_columns:
        raise InputError(
            f"The reading options name {len(options.columns):,} columns, and a table has at most "
            f"{settings.max_columns:,}."
        )
    return options.model_dump(mode="json", exclude_none=True)


def work_fields(record: Record) -> dict[str, Any]:
    """The fields of `Work`, and those that the job gave as its result."""
    job = record.job
    return {
        **(record.result or {}),
        "id": record.id,
        "name": record.name,
        "status": record.status,
        "error": job.error,
        "progress": WorkProgress(stage=job.stage, fraction=job.fraction, scores=job.scores),
        "created_at": record.created_at,
    }


def page_of(
    mine: Workspace,
    kind: type[Kind],
    view: Callable[[Kind], View],
    limit: int,
    offset: int,
    parent_id: str | None = None,
) -> Page[View]:
    records, total = mine.page(kind, parent_id=parent_id, limit=limit, offset=offset)
    return Page(items=[view(record) for record in records], total=total, limit=limit, offset=offset)
