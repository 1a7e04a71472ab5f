"""What every request passes first: the Host and cross-site checks, who is calling, and the body limits."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, params
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webbamt.app.backend import Backend
from webbamt.app.db.models import User
from webbamt.app.errors import NotSignedIn, TooLarge, size_text
from webbamt.app.services import tokens
from webbamt.app.settings import Settings
from webbamt.app.web.dependencies import SIGN_IN
from webbamt.app.web.problems import problem, respond

# Enough to sign in or register.
ANONYMOUS_BODY_BYTES = 16 * 1024
# One of these comes before each key and value of a JSON text, so they bound the work of parsing it.
JSON_MARKS = b"[{,:"

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def is_secure(request: Request) -> bool:
    """Whether the browser reaches us over TLS, be it through a proxy that does not say so."""
    public = request.app.state.backend.settings.public_url
    return request.scope["scheme"] == "https" or (public is not None and public.scheme == "https")


def cookie_name(request: Request) -> str:
    # Browsers let no sibling domain, and no page without TLS, set a cookie with this prefix.
    return "__Host-webbamt" if is_secure(request) else "webbamt"


def session_secret(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


def is_known_host(host: str, settings: Settings) -> bool:
    """A page elsewhere can point its own name at this machine, but cannot pose as a plain address."""
    named = {"localhost", *settings.allowed_hosts.lower().replace(",", " ").split()}
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name not in named and name != (settings.public_url and settings.public_url.host):
            ip_address(name)
    except ValueError:
        return False
    return True


def is_cross_site(request: Request, settings: Settings) -> bool:
    """Whether a browser sent a change on behalf of another site. Other programs send neither header."""
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return False
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    if origin is None or (settings.public_url and origin == settings.link("")):
        return False
    return origin.partition("://")[2] != request.headers.get("host")


def takes_upload(route: object) -> bool:
    body = getattr(route, "body_field", None)
    return body is not None and isinstance(body.field_info, params.Form)


class Guard:
    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self.app = app
        self.backend = backend
        self.settings = backend.settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        request.state.user = None
        is_static = scope["path"].startswith("/static/")
        started = False

        async def send_secured(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                headers.update(SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if is_static else "no-store")
            await send(message)

        try:
            if refusal := self._refusal(request):
                return await problem(*refusal)(scope, receive, send_secured)
            if not is_static and scope["path"] not in ("/healthz", "/readyz"):
                request.state.user = await self._caller(request)
            await self.app(scope, self._limited(request, receive), send_secured)
        except ClientDisconnect:
            pass
        except Exception as error:
            if started:
                raise  # The server then breaks the connection, so that a cut-off file cannot pass as whole.
            await (await respond(request, error))(scope, receive, send_secured)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        host = request.headers.get("host", "")
        if not is_known_host(host, self.settings):
            cure = "Set WEBBAMT_PUBLIC_URL to its address, or add the name to WEBBAMT_ALLOWED_HOSTS."
            return 400, f"This service does not answer to the name {host[:100]!r}. {cure}"
        if is_cross_site(request, self.settings):
            return 403, "The request came from another site's page, so it was refused."
        return None

    async def _caller(self, request: Request) -> User | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await run_in_threadpool(tokens.identify, self.backend, "api", secret.strip())
        if secret := session_secret(request):
            return await run_in_threadpool(tokens.identify, self.backend, "session", secret)
        return None

    def _limited(self, request: Request, receive: Receive) -> Receive:
        """FastAPI reads a body before it asks who sent it, so the limit depends on the caller here."""
        declared = request.headers.get("content-length", "")
        received = values = 0

        async def receive_within_limit() -> Message:
            nonlocal received, values
            if declared.isdecimal():
                self._check_size(request, int(declared))
            message = await receive()
            chunk = message.get("body", b"")
            received += len(chunk)
            self._check_size(request, received)
            if not takes_upload(request.scope.get("route")):
                values += sum(map(chunk.count, JSON_MARKS))
                self._check_values(values)
            return message

        return receive_within_limit

    def _check_size(self, request: Request, size: int) -> None:
        if request.state.user is None and size > ANONYMOUS_BODY_BYTES:
            raise NotSignedIn(SIGN_IN)
        if takes_upload(request.scope.get("route")):
            limit, what = self.settings.max_upload_bytes, "An upload"
            size -= ANONYMOUS_BODY_BYTES  # room for the form around a file of just the allowed size
        else:
            limit, what = self.settings.max_request_bytes, "A request"
        if size > limit:
            raise TooLarge(f"{what} may be at most {size_text(limit)}, and this one is larger. Send less.")

    def _check_values(self, count: int) -> None:
        if count > (limit := self.settings.max_request_values):
            raise TooLarge(
                f"A request may hold at most {limit:,} JSON keys and values, and this one has more. "
                "Send fewer, or raise WEBBAMT_MAX_REQUEST_VALUES."
            )
