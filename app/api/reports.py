"""Routes for quality reports and comparisons."""

from fastapi import APIRouter, Request, Response

from webbamt.app.api.common import Wait, awaited, reply
from webbamt.app.services import reports
from webbamt.app.services.views import ComparisonView, ReportView
from webbamt.app.web.bounded import compute
from webbamt.app.web.dependencies import Mine

router = APIRouter(tags=["Quality"])


@router.get("/networks/{id}/report", response_model=ReportView)
async def get_report(mine: Mine, id: str, wait: Wait = 0) -> Response:
    """A job that follows learning learns again on a split, and judges the result on the rows held out."""
    return await awaited(mine, lambda: reports.find(mine, id), reports.view, wait)


@router.post("/networks/{id}/report", response_model=ReportView)
async def start_report(mine: Mine, id: str, wait: Wait = 0) -> Response:
    """Starts the report if there is none, or if it failed or was cancelled."""
    return await awaited(mine, lambda: reports.start(mine, id), reports.view, wait)


@router.post("/networks/{id}/report/cancel")
def cancel_report(mine: Mine, id: str) -> ReportView:
    return reports.view(mine, mine.cancel(reports.find(mine, id)))


@router.get("/networks/{id}/comparison/{other}", response_model=ComparisonView)
async def compare_networks(request: Request, mine: Mine, id: str, other: str) -> Response:
    """Shared, reversed and missing arcs, and the two reports side by side."""
    return await compute(request, lambda: reply(reports.comparison(mine, id, other)))
