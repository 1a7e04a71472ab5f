"""Secrets that stand for a user: API tokens, sessions, sign-in links and invitations.

They are 256 random bits, so a plain SHA-256 digest keeps a stolen database from revealing them.
"""

import hashlib
import secrets
import time

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from webbamt.app.backend import Backend
from webbamt.app.db.engine import changed
from webbamt.app.db.models import Token, TokenKind, User
from webbamt.app.db.quotas import lock_user
from webbamt.app.errors import NotFound, TooMany
from webbamt.app.jobs.trash import DAY


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def matching(kind: TokenKind, secret: str) -> ColumnElement[bool]:
    unexpired = Token.expires.is_(None) | (Token.expires > time.time())
    return (Token.digest == _digest(secret)) & (Token.kind == kind) & unexpired


def issue(db: Session, user_id: str, kind: TokenKind, name: str = "", days: float = 0) -> tuple[Token, str]:
    """A new token and its secret, which is not kept."""
    secret = f"wb_{secrets.token_urlsafe(32)}"
    expires = time.time() + days * DAY if days else None
    token = Token(owner_id=user_id, kind=kind, name=name, digest=_digest(secret), expires=expires)
    db.add(token)
    return token, secret


def use_up(db: Session, kind: TokenKind, secret: str) -> str | None:
    """The id of a single-use token's owner. Of two callers that race, one gets None."""
    return db.scalar(delete(Token).where(matching(kind, secret)).returning(Token.owner_id))


def identify(backend: Backend, kind: TokenKind, secret: str) -> User | None:
    with backend.session() as db:
        return db.scalar(select(User).join(Token).where(matching(kind, secret)))


def _api_tokens(user: User) -> ColumnElement[bool]:
    return (Token.owner_id == user.id) & (Token.kind == "api")


def create(backend: Backend, user: User, name: str) -> tuple[Token, str]:
    limit = backend.settings.max_tokens
    with backend.session.begin() as db:
        lock_user(db, user.id)
        if db.execute(select(func.count()).where(_api_tokens(user))).scalar_one() >= limit:
            raise TooMany(f"You have {limit} API tokens, which is the limit. Revoke one on the account page.")
        return issue(db, user.id, "api", name)


def of(backend: Backend, user: User) -> list[Token]:
    with backend.session() as db:
        return list(db.scalars(select(Token).where(_api_tokens(user)).order_by(Token.created.desc())))


def revoke(backend: Backend, user: User, id: str) -> None:
    with backend.session.begin() as db:
        if not changed(db, delete(Token).where(_api_tokens(user), Token.id == id)):
            raise NotFound(f"You have no token with the id {id[:40]!r}.")


def forget_expired(db: Session) -> None:
    db.execute(delete(Token).where(Token.expires < time.time()))
