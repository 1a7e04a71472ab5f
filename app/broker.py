"""The Celery broker, through which the service wakes its workers.

A message says only that a lane has work. The worker then claims the job whose turn it is from the
database, so a message that is lost or repeated costs at most a delay.
"""

import logging
import os
import sqlite3
import threading
from contextlib import closing
from queue import Empty
from typing import Any, Literal

from celery import Celery
from kombu.transport import sqlalchemy
from sqlalchemy import URL

from webbamt.app.db.models import Priority
from webbamt.app.locks import taking_turns
from webbamt.app.settings import Settings

log = logging.getLogger(__name__)

TASK = "webbamt.work"
LaneName = Literal["main", "express", "background"]

# Each worker runs one job at a time in each lane. The express lane is for quick jobs that find the main
# lane busy.
LANES: dict[LaneName, tuple[Priority, ...]] = {
    "main": ("quick", "long"),
    "express": ("quick",),
    "background": ("background",),
}


class EmbeddedChannel(sqlalchemy.Channel):  # type: ignore[misc]
    """kombu's SQLite channel, made cheap enough to poll many times a second."""

    _watcher: sqlite3.Connection | None = None
    _empty_at = None

    def _get(self, queue: str) -> Any:
        if self._watcher is None:
            self._watcher = sqlite3.connect(self.session.bind.url.database, check_same_thread=False)
        version = queue, self._watcher.execute("PRAGMA data_version").fetchone()
        if version == self._empty_at:
            raise Empty
        try:
            return super()._get(queue)
        except Empty:
            self._empty_at = version
            raise


class EmbeddedTransport(sqlalchemy.Transport):  # type: ignore[misc]
    Channel = EmbeddedChannel
    polling_interval = 0.04  # any faster, and idle lanes take a noticeable share of a core from the jobs


class Broker:
    def __init__(self, settings: Settings) -> None:
        # These are meant for other programs, and Celery would put them before our configuration.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            os.environ.pop(name, None)
        self._settings = settings
        self._url = settings.broker_url
        self._file = settings.data_dir / "broker.sqlite"
        self._celery = self.celery()
        self._wanted: set[LaneName] = set()
        self._sending = False
        self._lock = threading.Lock()

    def celery(self) -> Celery:
        """A new Celery application on this broker."""
        celery = Celery("webbamt", set_as_current=False, fixups=[])
        celery.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry=False,
            # No limit: a lane fetches only between jobs anyway. Under a limit, a message that could not be
            # acknowledged would count for good, and the lane would never listen again.
            worker_prefetch_multiplier=0,
            worker_enable_remote_control=False,
            broker_connection_timeout=2,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
        )
        if self._url:
            # Without timeouts, a frozen Redis would block its callers for good.
            options = {"socket_timeout": 5, "socket_connect_timeout": 2, "global_keyprefix": "webbamt:"}
            celery.conf.update(broker_url=self._url, broker_transport_options=options | {"max_retries": 0})
            if self._url.startswith("rediss://"):
                # kombu's default is to accept any certificate.
                celery.conf.broker_use_ssl = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
        else:
            # With the usual "sqla+" before it, kombu would ignore our transport and poll once a second.
            celery.conf.update(
                broker_url=URL.create("sqlite", database=str(self._file)).render_as_string(),
                broker_transport=f"{__name__}:EmbeddedTransport",
            )
        return celery

    def prepare(self) -> None:
        """Create the embedded broker's tables and queues, which kombu cannot do from several processes."""
        if not self._url:
            with taking_turns(self._settings, "start"), closing(sqlite3.connect(self._file)) as db:
                db.execute("PRAGMA journal_mode = WAL")
                for lane in LANES:
                    self.waiting(lane)

    def wake(self, priority: Priority) -> None:
        """Tell the lanes that take `priority`, without making the caller wait for the broker."""
        with self._lock:
            self._wanted.update(lane for lane, taken in LANES.items() if priority in taken)
            if not self._sending:
                self._sending = True
                threading.Thread(target=self._send_wanted, name="broker", daemon=True).start()

    def _send_wanted(self) -> None:
        while True:
            with self._lock:
                lanes = [lane for lane in LANES if lane in self._wanted]
                self._wanted.clear()
                if not lanes:
                    self._sending = False
                    return
            try:
                for lane in lanes:
                    self.send(lane)
            except Exception as error:
                log.warning("The broker cannot be reached, so jobs wait until it is back: %s", error)

    def send(self, lane: LaneName) -> None:
        self._celery.send_task(TASK, queue=lane)

    def waiting(self, lane: LaneName) -> int:
        """The number of messages that no worker has taken. Raises if the broker cannot be reached."""
        with self._celery.pool.acquire(block=True) as connection:
            return int(connection.default_channel.queue_declare(lane).message_count)

    def prune(self) -> None:
        """Drop the delivered messages, which the embedded broker would keep for ever."""
        if not self._url:
            with closing(sqlite3.connect(self._file, timeout=30)) as db, db:
                db.execute("DELETE FROM kombu_message WHERE NOT visible")
