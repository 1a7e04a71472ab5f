"""Health checks, Prometheus metrics and the access log."""

import logging
import time
from collections.abc import Iterator, Sequence
from http import HTTPMethod
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.routing import iter_route_contexts
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import func, select
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webbamt.app.backend import Backend
from webbamt.app.db.models import Job, Record
from webbamt.app.services.accounts import require_owner
from webbamt.app.web.dependencies import Mine, TheBackend

log = logging.getLogger(__name__)
router = APIRouter(include_in_schema=False)

# Up to an hour, since a reply may be held for a job or stream a large sample.
BUCKET_SECONDS = (*Histogram.DEFAULT_BUCKETS[:-1], 30, 60, 120, 300, 600, 1800, 3600)


class Metrics:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.registry = CollectorRegistry()
        self.requests = Histogram(
            "webbamt_request_seconds",
            "Time to answer.",
            ["method", "route", "status"],
            registry=self.registry,
            buckets=BUCKET_SECONDS,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        """Figures from the database, and so for all machines."""
        jobs = GaugeMetricFamily("webbamt_jobs", "Jobs of existing records.", labels=["kind", "status"])
        with self.backend.session() as db:
            counts = select(Job.kind, Job.status, func.count()).group_by(Job.kind, Job.status)
            for kind, status, count in db.execute(counts):
                jobs.add_metric([kind, status], count)
            oldest = db.scalar(select(func.min(Job.created)).where(Job.status == "queued"))
            stored = db.scalar(select(func.sum(Record.upload_bytes + Record.folder_bytes)))
        yield jobs
        age = time.time() - oldest if oldest else 0
        yield GaugeMetricFamily("webbamt_oldest_waiting_job_seconds", "Age of the oldest queued job.", age)
        yield GaugeMetricFamily("webbamt_stored_bytes", "Size of all users' files.", float(stored or 0))


class Observer:
    """Times and logs each request. Queries, headers and bodies, where secrets travel, stay out of the log."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Sequence[BaseRoute]) -> None:
        self.app = app
        self.metrics = metrics
        # A route's own path lacks the prefixes of the routers that include it.
        self.paths = {id(found.original_route): found.path for found in iter_route_contexts(routes)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start, status = time.perf_counter(), 499

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, note_status)
        finally:
            seconds = time.perf_counter() - start
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            route = self.paths.get(id(scope.get("route")), "other")
            self.metrics.requests.labels(method, route, status).observe(seconds)
            user = scope.get("state", {}).get("user")
            # A link whose '#' was escaped on the way would otherwise put its secret in the log.
            path = quote(scope["path"].partition("#")[0][:200])
            is_routine = status < 400 and path.startswith(("/static/", "/healthz", "/readyz", "/metrics"))
            details = {"method": method, "path": path, "status": status, "seconds": round(seconds, 3)}
            level = logging.DEBUG if is_routine else logging.INFO
            log.log(level, "Request", extra=details | {"user": user and user.name})


@router.get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
def readiness(backend: TheBackend) -> dict[str, str]:
    backend.check()
    return {"status": "ready"}


@router.get("/metrics")
def metrics(request: Request, mine: Mine) -> Response:
    require_owner(mine.user)
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)
