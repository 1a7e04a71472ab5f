"""What routes ask for. The guard has already worked out who is calling."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from webbamt.app.backend import Backend
from webbamt.app.errors import NotSignedIn
from webbamt.app.services.workspace import Workspace

SIGN_IN = "Sign in, or send the header 'Authorization: Bearer TOKEN' with a token that has not been revoked."

# Here only so that the OpenAPI document names the scheme.
bearer = HTTPBearer(
    auto_error=False, description="An API token, from the account page or `webbamt token create`."
)


async def backend(request: Request) -> Backend:
    found: Backend = request.app.state.backend
    return found


async def workspace(request: Request) -> Workspace:
    if request.state.user is None:
        raise NotSignedIn(SIGN_IN)
    return Workspace(request.app.state.backend, request.state.user)


TheBackend = Annotated[Backend, Depends(backend)]
Mine = Annotated[Workspace, Depends(workspace)]
