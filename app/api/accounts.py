"""Signing in, the caller's account and tokens, and the owner's list of users."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from webbamt.app.api.common import Limit, Offset
from webbamt.app.backend import Backend
from webbamt.app.db import quotas
from webbamt.app.db.models import Token, User
from webbamt.app.jobs.trash import DAY
from webbamt.app.services import accounts, tokens
from webbamt.app.services.requests import Body
from webbamt.app.services.views import Page
from webbamt.app.web.dependencies import Mine, TheBackend
from webbamt.app.web.guard import cookie_name, is_secure, session_secret

open_router = APIRouter(tags=["Accounts"])
router = APIRouter(tags=["Accounts"])

Name = Annotated[str, Field(max_length=200)]
Secret = Annotated[str, Field(max_length=1000)]


class SignIn(Body):
    name: Name = ""
    password: Secret = ""
    link: Secret = Field("", description="The part of a sign-in link after '#', in place of the others.")


class Invited(Body):
    invitation: Secret | None = Field(None, description="The part of an invitation link after '#'.")


class Registration(Invited):
    name: Name
    password: Secret


class PasswordChange(Body):
    password: Secret
    current: Secret | None = Field(None, description="Not needed after signing in by a link.")


class TokenRequest(Body):
    name: Name = Field("", description="What the token is for.")


class UserView(BaseModel):
    id: str
    name: str
    is_owner: bool
    has_password: bool
    created_at: datetime


class Account(UserView):
    storage_bytes: int
    max_storage_bytes: int


class TokenView(BaseModel):
    id: str
    name: str
    created_at: datetime


class NewToken(TokenView):
    token: str = Field(description="Shown this once.")


class Invitation(BaseModel):
    link: str
    expires_at: datetime


def _user(user: User) -> UserView:
    return UserView.model_validate(user, from_attributes=True)


def _token(token: Token) -> TokenView:
    return TokenView.model_validate(token, from_attributes=True)


def _account(backend: Backend, user: User) -> Account:
    with backend.session() as db:
        used = quotas.stored_bytes(db, user.id)
    return Account(
        **dict(_user(user)), storage_bytes=used, max_storage_bytes=backend.settings.max_storage_bytes
    )


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _set_cookie(request: Request, response: Response, secret: str, seconds: float) -> None:
    secure = is_secure(request)
    response.set_cookie(
        cookie_name(request), secret, int(seconds), secure=secure, httponly=True, samesite="lax"
    )


@open_router.post("/session")
def sign_in(body: SignIn, request: Request, response: Response, backend: TheBackend) -> Account:
    """Sign a browser in, with a name and a password or with a single-use link."""
    if body.link:
        user, secret = accounts.sign_in_by_link(backend, body.link)
    else:
        user, secret = accounts.sign_in(backend, body.name, body.password, _address(request))
    _set_cookie(request, response, secret, backend.settings.session_days * DAY)
    return _account(backend, user)


@open_router.post("/users", status_code=201)
def register(body: Registration, request: Request, response: Response, backend: TheBackend) -> Account:
    """Make an account and sign in. This needs an invitation unless registration is open."""
    user, secret = accounts.register(
        backend, body.name, body.password, body.invitation or "", _address(request)
    )
    _set_cookie(request, response, secret, backend.settings.session_days * DAY)
    return _account(backend, user)


@open_router.post("/invitations/check", status_code=204)
def check_invitation(body: Invited, backend: TheBackend) -> None:
    """Refuses as registering would, if the invitation is spent or lacking. It uses nothing up."""
    accounts.check_invitation(backend, body.invitation or "")


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, mine: Mine) -> None:
    accounts.sign_out(mine.backend, session_secret(request))
    _set_cookie(request, response, "", 0)


@router.get("/account")
def get_account(mine: Mine) -> Account:
    return _account(mine.backend, mine.user)


@router.put("/account/password", status_code=204)
def set_password(body: PasswordChange, request: Request, mine: Mine) -> None:
    """Set a password, and sign out everywhere else."""
    session, address = session_secret(request), _address(request)
    accounts.set_password(mine.backend, mine.user, body.password, body.current or "", session, address)


@router.get("/tokens")
def list_tokens(mine: Mine, limit: Limit = 100, offset: Offset = 0) -> Page[TokenView]:
    found = [_token(token) for token in tokens.of(mine.backend, mine.user)]
    return Page(items=found[offset : offset + limit], total=len(found), limit=limit, offset=offset)


@router.post("/tokens", status_code=201)
def create_token(body: TokenRequest, mine: Mine) -> NewToken:
    token, secret = tokens.create(mine.backend, mine.user, body.name)
    return NewToken(**dict(_token(token)), token=secret)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(id: str, mine: Mine) -> None:
    tokens.revoke(mine.backend, mine.user, id)


@router.get("/users")
def list_users(mine: Mine, limit: Limit = 100, offset: Offset = 0) -> Page[UserView]:
    """For the owner only."""
    found = [_user(user) for user in accounts.everyone(mine.backend, mine.user)]
    return Page(items=found[offset : offset + limit], total=len(found), limit=limit, offset=offset)


@router.delete("/users/{id}", status_code=204)
def delete_user(id: str, mine: Mine) -> None:
    """Delete a user with all their records and files. For the owner only."""
    accounts.remove(mine.backend, mine.user, id)


@router.post("/invitations", status_code=201)
def invite(request: Request, mine: Mine) -> Invitation:
    """A link with which one person can make an account. For the owner only."""
    token, path = accounts.invite(mine.backend, mine.user)
    link = mine.settings.link(path, str(request.base_url))
    return Invitation(link=link, expires_at=datetime.fromtimestamp(token.expires or 0, UTC))
