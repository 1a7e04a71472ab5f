"""Data sets: an upload that is kept, and the table that was last read from it."""

from io import BytesIO

from webbamt.app.db.models import Dataset, Priority
from webbamt.app.errors import NotFound
from webbamt.app.examples import EXAMPLES, TABLES
from webbamt.app.services.requests import DatasetChange
from webbamt.app.services.stored import StoredDataset, details
from webbamt.app.services.views import DatasetSummary, DatasetView, Preview
from webbamt.app.services.work import Upload, stored_options, work_fields
from webbamt.app.services.workspace import Workspace
from webbamt.app.settings import MB
from webbamt.core.io.reading.options import ReadOptions

QUICK_BYTES = 100 * MB


def upload(
    mine: Workspace, sent: Upload, name: str | None, options: ReadOptions, example: str = ""
) -> Dataset:
    inputs = {"options": stored_options(mine.settings, options)}
    params = {"filename": sent.filename, "example": example, **inputs}
    priority = _priority(sent.size)
    return mine.create(
        Dataset, name or sent.stem, "read", inputs, params=params, upload=sent.file, priority=priority
    )


def open_example(mine: Workspace, id: str) -> Dataset:
    if id not in EXAMPLES:
        raise NotFound(f"There is no example {id[:40]!r}. The examples are {', '.join(EXAMPLES)}.")
    return upload(mine, Upload(BytesIO(TABLES[id]()), f"{id}.csv"), EXAMPLES[id].name, ReadOptions(), id)


def change(mine: Workspace, id: str, wanted: DatasetChange) -> Dataset:
    dataset = mine.get(Dataset, id)
    if wanted.options is None:
        return mine.change(dataset, name=wanted.name)
    inputs = {"options": stored_options(mine.settings, wanted.options)}
    dataset = mine.submit(dataset, "read", inputs, priority=_priority(dataset.upload_bytes))
    return mine.change(dataset, name=wanted.name, params=dataset.params | inputs)


def _priority(size: int) -> Priority:
    return "quick" if size <= QUICK_BYTES else "long"


def summary(dataset: Dataset) -> DatasetSummary:
    return DatasetSummary(filename=dataset.params["filename"], **work_fields(dataset))


def view(mine: Workspace, dataset: Dataset) -> DatasetView:
    # The options of the last read that succeeded win over those that were last asked for.
    fields = dataset.params | work_fields(dataset)
    if example := EXAMPLES.get(dataset.params["example"]):
        fields["suggested_options"] = example.suggested_options
    if dataset.folder:
        fields |= dict(details(mine, dataset, StoredDataset).profile)
    return DatasetView(**fields)


def preview(mine: Workspace, id: str, rows: int) -> Preview:
    """The first rows, as they are written in the file."""
    profile = details(mine, mine.ready(Dataset, id), StoredDataset).profile
    first = [list(row) for row in profile.preview[:rows]]
    names = [column.name for column in profile.columns]
    return Preview(columns=names, rows=first, numbers=list(range(1, len(first) + 1)), total=profile.rows)
