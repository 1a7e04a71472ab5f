"""Templates as responses."""

from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parents[2] / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.policies["json.dumps_kwargs"] = {"sort_keys": False}


def render(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    # A request that the guard refuses has no user.
    user = getattr(request.state, "user", None)
    return HTMLResponse(_templates.get_template(template).render(user=user, **context), status)


def error_page(request: Request, status: int, detail: str) -> HTMLResponse:
    return render(request, "error.html", status, title=HTTPStatus(status).phrase, detail=detail)
