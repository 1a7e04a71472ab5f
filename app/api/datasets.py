"""Routes for data sets and examples."""

from fastapi import APIRouter, Response

from webbamt.app.api.common import FormName, FormOptions, Limit, Offset, PreviewRows, Sent, Wait, awaited
from webbamt.app.db.models import Dataset
from webbamt.app.examples import EXAMPLES, Example
from webbamt.app.services import datasets
from webbamt.app.services.requests import DatasetChange
from webbamt.app.services.views import DatasetSummary, DatasetView, Page, Preview
from webbamt.app.services.work import page_of
from webbamt.app.web.dependencies import Mine

router = APIRouter(tags=["Data sets"])


@router.post("/datasets", status_code=201, response_model=DatasetView)
async def upload_dataset(
    mine: Mine, sent: Sent, options: FormOptions, name: FormName = None, wait: Wait = 0
) -> Response:
    """Takes CSV, xlsx, ODS, Parquet, JSON, SPSS or Stata, packed or not. A job reads it, with notes."""
    return await awaited(mine, lambda: datasets.upload(mine, sent, name, options), datasets.view, wait, 201)


@router.get("/datasets")
def list_datasets(mine: Mine, limit: Limit = 50, offset: Offset = 0) -> Page[DatasetSummary]:
    return page_of(mine, Dataset, datasets.summary, limit, offset)


@router.get("/datasets/{id}", response_model=DatasetView)
async def get_dataset(mine: Mine, id: str, wait: Wait = 0) -> Response:
    return await awaited(mine, lambda: mine.get(Dataset, id), datasets.view, wait)


@router.patch("/datasets/{id}", response_model=DatasetView)
async def change_dataset(mine: Mine, id: str, change: DatasetChange, wait: Wait = 0) -> Response:
    """Rename it, or read its upload again with other `options`, or with `changes` to them.

    If the new reading fails, a data set that was ready stays as it was, and `error` says why.
    Networks that were learned from it keep their schema.
    """
    return await awaited(mine, lambda: datasets.change(mine, id, change), datasets.view, wait)


@router.delete("/datasets/{id}", status_code=204)
def delete_dataset(mine: Mine, id: str) -> None:
    """Networks that were learned from it stay. Its files go once no learning or report needs them."""
    mine.delete(mine.get(Dataset, id))


@router.post("/datasets/{id}/cancel")
def cancel_reading(mine: Mine, id: str) -> DatasetView:
    return datasets.view(mine, mine.cancel(mine.get(Dataset, id)))


@router.get("/datasets/{id}/preview")
def preview_dataset(mine: Mine, id: str, rows: PreviewRows = 20) -> Preview:
    """The first rows, as they are written in the file."""
    return datasets.preview(mine, id, rows)


@router.get("/examples")
async def list_examples(limit: Limit = 50, offset: Offset = 0) -> Page[Example]:
    items = list(EXAMPLES.values())
    return Page(items=items[offset : offset + limit], total=len(items), limit=limit, offset=offset)


@router.post("/examples/{id}", status_code=201, response_model=DatasetView)
async def open_example(mine: Mine, id: str, wait: Wait = 0) -> Response:
    """Makes a data set of your own from an example."""
    return await awaited(mine, lambda: datasets.open_example(mine, id), datasets.view, wait, 201)
