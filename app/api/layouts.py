"""Routes that lay out a graph for a client to draw. They store nothing."""

from fastapi import APIRouter, Request, Response

from webbamt.app.api.common import reply
from webbamt.app.services import layouts
from webbamt.app.services.layouts import LayoutRequest, LayoutView, Routes, RoutesRequest
from webbamt.app.web.bounded import compute

router = APIRouter(tags=["Layout"])


@router.post("/layout", response_model=LayoutView)
async def lay_out_graph(request: Request, body: LayoutRequest) -> Response:
    """Places boxes in layers and routes the arcs between them. The graph may have cycles."""
    return await compute(request, lambda: reply(layouts.lay_out(body)))


@router.post("/layout/routes", response_model=Routes)
async def route_arcs(request: Request, body: RoutesRequest) -> Response:
    """Routes arcs between boxes that stay where they are, as after one was dragged."""
    return await compute(request, lambda: reply(layouts.route(body)))
