"""What a job's body is given, and how bodies are found by kind."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy.orm import Session

from webbamt.app.backend import Backend
from webbamt.app.db.models import Json, Record
from webbamt.app.db.quotas import lock_user
from webbamt.app.jobs.parts import Parts
from webbamt.app.settings import Settings
from webbamt.core.base.progress import Progress, silent


@dataclass
class Task:
    """One attempt at a job. A body may be run again after a crash, so it changes nothing outside `folder`."""

    backend: Backend
    job_id: str
    record_id: str
    claim: str
    inputs: Json
    scratch: Path
    progress: Progress = silent
    follow_ups: list[Json] = field(default_factory=list)

    @property
    def settings(self) -> Settings:
        return self.backend.settings

    @property
    def folder(self) -> Path:
        """Files written here become the record's when the job succeeds."""
        folder = self.scratch / "out"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def fetch(self, key: str) -> Path:
        """A stored file, as a path to read."""
        return self.backend.storage.fetch(key, self.scratch / "in")

    def key(self, filename: str) -> str:
        """The key that a file in `folder` will have in the store."""
        return f"{self.record_id}/{self.claim}/{filename}"

    def note(self, **facts: Any) -> None:
        """Add to the record's `params` what every attempt would find, so that it outlasts a failure."""

        def write(db: Session) -> None:
            if record := db.get(Record, self.record_id):
                lock_user(db, record.owner_id)
                db.refresh(record)
                record.params = record.params | facts

        self.backend.transact(write)

    def then_report(self, kind: str, inputs: Json) -> None:
        """Add a report under this record, made in the background, in the commit that ends this job."""
        self.follow_ups.append({"kind": kind, "inputs": inputs})

    def spread(self, kind: str, parts: list[Json], progress: Progress = silent) -> list[Json]:
        """Run the body `kind` on each of `parts`, here and on idle workers, and give the results in order."""

        def run(inputs: Json) -> Json:
            return BODIES[kind](replace(self, inputs=inputs, progress=silent))

        return Parts(self.backend, self.job_id, self.claim, kind, run).spread(parts, progress)


Body = Callable[[Task], dict[str, Any]]
BODIES: dict[str, Body] = {}


def job(kind: str) -> Callable[[Body], Body]:
    """Register the body of a kind of job. What it returns becomes the record's result."""

    def register(body: Body) -> Body:
        BODIES[kind] = body
        return body

    return register


def load_bodies(package: str) -> None:
    """Import a module, or every module of a package, so that its bodies register."""
    for module in pkgutil.iter_modules(getattr(import_module(package), "__path__", []), f"{package}."):
        import_module(module.name)
