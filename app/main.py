"""The web application."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from webbamt.app import pages
from webbamt.app.api import accounts, routes
from webbamt.app.backend import Backend
from webbamt.app.services.accounts import owner
from webbamt.app.settings import MB, Settings
from webbamt.app.web import monitoring
from webbamt.app.web.dependencies import bearer, workspace
from webbamt.app.web.guard import Guard
from webbamt.app.web.problems import MEDIA_TYPE, Problem, handle_errors

STATIC = Path(__file__).parent.parent / "static"
# Browsers refuse these files under any other type, and Windows' registry often gives them another.
STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(settings: Settings) -> FastAPI:
    backend = Backend.migrated(settings)
    backend.broker.prepare()
    owner(backend)

    app = FastAPI(
        title="webbamt",
        summary="Learn a Bayesian network from a table, question it and draw synthetic rows.",
        version=version("webbamt"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        # Each part is held in memory up to its size, and no form needs more than three.
        form_limits={"max_fields": 16, "max_files": 4, "max_part_size": MB},
        # Nothing about users' requests leaves the service unasked.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.backend = backend
    app.state.metrics = monitoring.Metrics(backend)
    app.state.allowances = {}

    # Every route under this router needs a signed-in user, so one that is added later cannot forget to ask.
    closed = APIRouter(dependencies=[Depends(bearer), Depends(workspace)])
    closed.include_router(routes.router)
    closed.include_router(accounts.router)
    refusal = {"description": "A refusal.", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for router in (closed, accounts.open_router):
        app.include_router(router, prefix="/api/v1", responses={"4XX": refusal})
    app.include_router(monitoring.router)
    app.include_router(pages.router)
    for extension, media_type in STATIC_TYPES.items():
        mimetypes.add_type(media_type, extension)
    app.mount("/static", StaticFiles(directory=STATIC), name="static")

    handle_errors(app)
    app.add_middleware(Guard, backend=backend)
    app.add_middleware(monitoring.Observer, metrics=app.state.metrics, routes=app.routes)
    return app
