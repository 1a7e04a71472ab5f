"""Running the tiny bodies of `tests.support.bodies`."""

from tests.support.service import until
from webbamt.app.db.models import UNFINISHED, Network
from webbamt.app.services import accounts
from webbamt.app.services.workspace import Workspace

TINY = {"job_package": "tests.support.bodies"}


def workspace(backend, name=None):
    return Workspace(backend, accounts.add(backend, name) if name else accounts.owner(backend))


def start(mine, body, priority="quick", **inputs):
    return mine.create(Network, body, body, inputs, priority=priority)


def now(mine, record):
    return mine.get(type(record), record.id)


def ended(mine, record):
    until(lambda: now(mine, record).status not in UNFINISHED)
    return now(mine, record)


def pid_of(mine, record):
    """The process that runs a `gate` or `stuck` job, which they give as their stage."""
    return int(until(lambda: (stage := now(mine, record).job.stage).isdigit() and stage))
