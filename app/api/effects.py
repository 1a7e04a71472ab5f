"""Routes for the effect of a treatment on an outcome."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from webbamt.app.api.common import Limit, Offset, Wait, awaited
from webbamt.app.db.models import Effect
from webbamt.app.services import effects
from webbamt.app.services.requests import EffectRequest, Rename
from webbamt.app.services.views import EffectView, Page
from webbamt.app.services.work import page_of
from webbamt.app.services.workspace import Workspace
from webbamt.app.web.dependencies import Mine

router = APIRouter(tags=["Effects"])


def _view(mine: Workspace, effect: Effect) -> EffectView:
    return effects.view(effect)


@router.post("/networks/{id}/effects", status_code=201, response_model=EffectView)
async def estimate_effect(mine: Mine, id: str, body: EffectRequest, wait: Wait = 0) -> Response:
    """A doubly robust estimate from the network's data set, with a 95% interval."""
    return await awaited(mine, lambda: effects.create(mine, id, body), _view, wait, 201)


@router.get("/effects")
def list_effects(
    mine: Mine,
    network: Annotated[str | None, Query(description="Only those of this network.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[EffectView]:
    return page_of(mine, Effect, effects.view, limit, offset, network)


@router.get("/effects/{id}", response_model=EffectView)
async def get_effect(mine: Mine, id: str, wait: Wait = 0) -> Response:
    return await awaited(mine, lambda: mine.get(Effect, id), _view, wait)


@router.patch("/effects/{id}")
def rename_effect(mine: Mine, id: str, body: Rename) -> EffectView:
    return effects.view(mine.change(mine.get(Effect, id), name=body.name))


@router.delete("/effects/{id}", status_code=204)
def delete_effect(mine: Mine, id: str) -> None:
    mine.delete(mine.get(Effect, id))


@router.post("/effects/{id}/cancel")
def cancel_effect(mine: Mine, id: str) -> EffectView:
    return effects.view(mine.cancel(mine.get(Effect, id)))
