"""Users, and how they get in."""

import re
import threading
import time
import unicodedata
from contextlib import suppress
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from webbamt.app.backend import Backend
from webbamt.app.db.models import Record, SignInAttempt, Token, User
from webbamt.app.db.quotas import lock_user
from webbamt.app.errors import Conflict, Forbidden, NotFound, NotSignedIn, TooMany
from webbamt.app.jobs import trash
from webbamt.app.services import tokens
from webbamt.core.base.errors import InputError

OWNER = "owner"
SHORTEST_PASSWORD = 10
THROTTLE_MINUTES = 15
# Colleagues behind one router share an address, so an address gets several users' worth of attempts.
USERS_PER_ADDRESS = 5
BY_LINK = "link"
SPENT = "This invitation has been used or has expired. Ask the owner for a new one."

hasher = PasswordHasher()
# Each hash takes 64 MB.
hashing = threading.Semaphore(4)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _password_bytes(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


def _hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"The password is too short. Use at least {SHORTEST_PASSWORD} characters.")
    with hashing:
        return hasher.hash(_password_bytes(password))


@cache
def _decoy() -> str:
    return hasher.hash("checked in place of a missing password, so that a refusal takes the same time")


def _matches(password_hash: str | None, password: str) -> bool:
    with hashing, suppress(VerificationError):
        return hasher.verify(password_hash or _decoy(), _password_bytes(password)) and bool(password_hash)
    return False


def _count_attempt(backend: Backend, name: str, address: str) -> None:
    """Note an attempt before it is judged, so that parallel guesses cannot slip past the limit."""
    limit = backend.settings.max_sign_in_attempts
    attempt = SignInAttempt(name=name, address=address)
    with backend.session.begin() as db:
        db.execute(delete(SignInAttempt).where(SignInAttempt.created < time.time() - 60 * THROTTLE_MINUTES))
        db.add(attempt)
    with backend.session() as db:
        for_name = db.execute(select(func.count()).where(SignInAttempt.name == name)).scalar_one()
        from_address = db.execute(select(func.count()).where(SignInAttempt.address == address)).scalar_one()
        if for_name > limit or from_address > limit * USERS_PER_ADDRESS:
            db.execute(delete(SignInAttempt).where(SignInAttempt.id == attempt.id))
            db.commit()
            raise TooMany(f"There have been too many attempts. Try again in {THROTTLE_MINUTES} minutes.")


def _check_password(backend: Backend, name: str, password: str, address: str) -> User | None:
    _count_attempt(backend, name, address)
    with backend.session() as db:
        user = db.scalar(select(User).where(User.name == name))
    if not _matches(user.password_hash if user else None, password):
        return None
    with backend.session.begin() as db:
        db.execute(delete(SignInAttempt).where(SignInAttempt.name == name, SignInAttempt.address == address))
    return user


def _start_session(db: Session, backend: Backend, user_id: str, how: str = "") -> str:
    tokens.forget_expired(db)
    return tokens.issue(db, user_id, "session", how, backend.settings.session_days)[1]


def _add(db: Session, name: str, password_hash: str | None = None) -> User:
    name = _folded(name)
    if not re.fullmatch(r"\w[\w.@+' -]{0,63}", name):
        raise InputError("A user name has 1 to 64 letters, digits, spaces or the signs . @ + ' - and _.")
    user = User(name=name, password_hash=password_hash)
    db.add(user)
    try:
        db.flush()
    except IntegrityError:
        raise Conflict(f"The name {name!r} is taken. Choose another.") from None
    return user


def owner(backend: Backend) -> User:
    """The account of whoever runs the service. The first command that needs it makes it."""
    with backend.session() as db:
        if user := db.scalar(select(User).where(User.is_owner)):
            return user
    with suppress(IntegrityError), backend.session.begin() as db:
        db.add(User(name=OWNER, is_owner=True))
    return named(backend, OWNER)


def named(backend: Backend, name: str) -> User:
    with backend.session() as db:
        if user := db.scalar(select(User).where(User.name == _folded(name))):
            return user
    raise NotFound(f"There is no user named {name!r}. `webbamt user list` shows the names.")


def add(backend: Backend, name: str) -> User:
    owner(backend)
    with backend.session.begin() as db:
        return _add(db, name)


def sign_in_path(backend: Backend, user: User) -> str:
    """A page that signs the user in, once. Browsers do not send a fragment, so it reaches no log."""
    with backend.session.begin() as db:
        return "/signin#" + tokens.issue(db, user.id, "link", days=backend.settings.link_days)[1]


def sign_in(backend: Backend, name: str, password: str, address: str) -> tuple[User, str]:
    """The user and the secret of a new session."""
    user = _check_password(backend, _folded(name), password, address)
    if user is None:
        raise NotSignedIn("The name or the password is wrong.")
    with backend.session.begin() as db:
        return user, _start_session(db, backend, user.id)


def sign_in_by_link(backend: Backend, secret: str) -> tuple[User, str]:
    with backend.session.begin() as db:
        user_id = tokens.use_up(db, "link", secret)
        if user_id is None:
            raise NotSignedIn(
                "This sign-in link has been used or has expired. `webbamt user link` prints a new one."
            )
        return db.get_one(User, user_id), _start_session(db, backend, user_id, BY_LINK)


def sign_out(backend: Backend, session: str) -> None:
    with backend.session.begin() as db:
        tokens.use_up(db, "session", session)


def check_invitation(backend: Backend, invitation: str) -> None:
    """Refuse an invitation, or the lack of one, with which no account can be made."""
    if not invitation and not backend.settings.open_registration:
        raise Forbidden("Registration is closed. Ask the owner of this service for an invitation.")
    if invitation and not tokens.identify(backend, "invitation", invitation):
        raise Forbidden(SPENT)


def register(backend: Backend, name: str, password: str, invitation: str, address: str) -> tuple[User, str]:
    """Make an account and sign it in. The invitation is used up only if that succeeds."""
    check_invitation(backend, invitation)
    if not invitation:
        _count_attempt(backend, f"registration from {address}", address)
    password_hash = _hash(password)
    with backend.session.begin() as db:
        if invitation and not tokens.use_up(db, "invitation", invitation):
            raise Forbidden(SPENT)
        user = _add(db, name, password_hash)
        return user, _start_session(db, backend, user.id)


def set_password(
    backend: Backend, user: User, password: str, current: str, session: str, address: str
) -> None:
    """Set a password and end the user's other sessions. A sign-in link stands in for a forgotten one."""
    this_session = tokens.matching("session", session) & (Token.owner_id == user.id)
    with backend.session() as db:
        by_link = db.scalar(select(Token.name).where(this_session)) == BY_LINK
    if user.password_hash and not by_link and not _check_password(backend, user.name, current, address):
        raise Forbidden("The current password is wrong. If you have forgotten it, ask for a sign-in link.")
    password_hash = _hash(password)
    with backend.session.begin() as db:
        db.execute(update(User).where(User.id == user.id).values(password_hash=password_hash))
        db.execute(update(Token).where(this_session).values(name=""))
        db.execute(delete(Token).where(Token.owner_id == user.id, Token.kind == "session", ~this_session))


def require_owner(user: User) -> None:
    if not user.is_owner:
        raise Forbidden("Only the owner of this service may do that.")


def invite(backend: Backend, by: User) -> tuple[Token, str]:
    """An invitation, and the page at which it is taken up."""
    require_owner(by)
    with backend.session.begin() as db:
        token, secret = tokens.issue(db, by.id, "invitation", days=backend.settings.link_days)
    return token, f"/register#{secret}"


def everyone(backend: Backend, by: User) -> list[User]:
    require_owner(by)
    with backend.session() as db:
        return list(db.scalars(select(User).order_by(User.created.desc())))


def remove(backend: Backend, by: User, id: str) -> None:
    """Delete a user with all their records and files."""
    require_owner(by)
    with backend.session.begin() as db:
        lock_user(db, id)
        user = db.get(User, id)
        if user is None:
            raise NotFound(f"There is no user with the id {id[:40]!r}.")
        if user.is_owner:
            raise Conflict("The owner's account cannot be deleted.")
        for record_id in db.scalars(delete(Record).where(Record.owner_id == id).returning(Record.id)).all():
            trash.discard(db, record_id)
        db.delete(user)
    trash.empty(backend)
