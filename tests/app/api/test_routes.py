from fastapi import FastAPI

from tests.support.service import ROOT
from webbamt.app.api import routes
from webbamt.app.services.requests import LearnRequest


def test_the_manual_has_every_route_and_learning_option():
    app = FastAPI()
    app.include_router(routes.router)
    manual = (ROOT / "docs/rest.md").read_text()
    names = [f"{method.upper()} {path}" for path, entry in app.openapi()["paths"].items() for method in entry]
    assert len(names) > 30
    assert [name for name in [*names, *LearnRequest.model_fields] if f"`{name}`" not in manual] == []


def test_no_two_schemas_share_a_name():
    app = FastAPI()
    app.include_router(routes.router)
    # Such schemas get their module's path as a prefix, so moving a file would rename a client's classes.
    assert not [name for name in app.openapi()["components"]["schemas"] if name.startswith("webbamt_")]
