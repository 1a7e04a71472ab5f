"""Every error as an RFC 9457 problem document, or as a page where a person is looking."""

import logging
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse, Response
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException

from webbamt.app.errors import Refusal, outage
from webbamt.app.web.rendering import error_page
from webbamt.core.base.errors import InputError
from webbamt.core.base.plain import explain, fault_text, first_faults

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 503: {"Retry-After": "5"}}


class Problem(BaseModel):
    """What went wrong. `detail` names the cause and the cure."""

    title: str
    status: int
    detail: str


def problem(status: int, detail: str) -> Response:
    printable = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable).model_dump_json()
    return Response(body, status, HEADERS.get(status), MEDIA_TYPE)


def _diagnose(request: Request, error: BaseException) -> tuple[int, str]:
    match error:
        case Refusal():
            return error.status, str(error)
        case InputError():
            return 422, str(error)
        case ValidationError():
            return 422, explain(error)
        case RequestValidationError():
            return 422, "; ".join(map(_fault, first_faults(error.errors())))
        case HTTPException(__cause__=Refusal() | OSError() as cause):
            # FastAPI wraps whatever goes wrong while it reads a body.
            return _diagnose(request, cause)
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, "There is nothing at this address."
        case HTTPException():
            return error.status_code, error.detail
    if known := outage(error):
        log.error("%s (%s)", known, error)
        return known.status, str(known)
    log.error("A request failed.", exc_info=error)
    return 500, "The service failed on this request. Its log has the details."


def _fault(fault: ErrorDetails) -> str:
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']} at character {fault['loc'][-1]}."
    if fault["loc"] == ("body",) and isinstance(fault.get("input"), bytes):
        return "The body was not read as JSON. Send the header 'Content-Type: application/json'."
    return fault_text(fault["loc"][1:] or fault["loc"], fault["msg"])


async def respond(request: Request, error: Exception) -> Response:
    status, detail = _diagnose(request, error)
    path = request.scope["path"]
    if path.startswith("/api/") or path in ("/readyz", "/metrics"):
        response = problem(status, detail)
    elif status == 401:
        response = RedirectResponse("/signin" + ("" if path == "/" else "?" + urlencode({"next": path})), 303)
    else:
        response = error_page(request, status, detail)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def handle_errors(app: FastAPI) -> None:
    """Take over the errors that FastAPI would answer itself. The guard answers all the others."""
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, respond)
