"""Routes for quality reports and comparisons."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from webbamt.app.api.common import Wait, attachment, awaited, file_reply, reply
from webbamt.app.services import reports
from webbamt.app.services.views import ComparisonView, ReportView
from webbamt.app.web.bounded import compute
from webbamt.app.web.dependencies import Mine

router = APIRouter(tags=["Quality"])
Against = Annotated[
    str | None,
    Query(description="The data set that the network was learned from, if it was imported or lost its own."),
]
Entity = Annotated[
    list[str] | None,
    Query(
        max_length=100,
        description="The columns that say whose row it is, in place of those that the network was learned "
        "with. With an empty one, each row is another person's.",
    ),
]


@router.get("/networks/{id}/report", response_model=ReportView)
async def get_report(mine: Mine, id: str, wait: Wait = 0) -> Response:
    """A job that follows learning judges whether the network's rows are realistic, and safe to share."""
    return await awaited(mine, lambda: reports.find(mine, id), reports.view, wait)


@router.post("/networks/{id}/report", response_model=ReportView)
async def start_report(
    mine: Mine, id: str, dataset: Against = None, entity: Entity = None, wait: Wait = 0
) -> Response:
    """Starts the report if there is none, or if it failed, was cancelled or did not judge safety."""
    return await awaited(mine, lambda: reports.start(mine, id, dataset, entity), reports.view, wait)


@router.get("/networks/{id}/report/export", **file_reply("One HTML file, with no scripts or links."))
def export_report(mine: Mine, id: str) -> Response:
    """The report for a privacy officer. It names no label or value of the table."""
    filename, text = reports.document(mine, id)
    return Response(text, media_type="text/html", headers=attachment(filename))


@router.post("/networks/{id}/report/cancel")
def cancel_report(mine: Mine, id: str) -> ReportView:
    return reports.view(mine, mine.cancel(reports.find(mine, id)))


@router.get("/networks/{id}/comparison/{other}", response_model=ComparisonView)
async def compare_networks(request: Request, mine: Mine, id: str, other: str) -> Response:
    """Shared, reversed and missing arcs, the options that differ, a verdict, and the two reports."""
    return await compute(request, lambda: reply(reports.comparison(mine, id, other)))
