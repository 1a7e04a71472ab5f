"""Networks that the web process keeps in memory, with the inference plans that hang on them."""

from collections import OrderedDict
from concurrent.futures import Future
from threading import Lock
from typing import TYPE_CHECKING

from webbamt.app.db import models
from webbamt.app.services.stored import MODEL
from webbamt.app.services.workspace import Workspace

if TYPE_CHECKING:
    from webbamt.core.network import Network

MOST_NETWORKS = 32

# By the key of the model file, which never changes its content; the most recently used come last.
_networks: OrderedDict[str, tuple["Future[Network]", int]] = OrderedDict()
_lock = Lock()


def load(mine: Workspace, record: models.Network) -> "Network":
    """The model of a ready network. Callers that ask at the same time share one reading of the file."""
    key = record.key(MODEL)
    with _lock:
        is_new = key not in _networks
        future, _ = _networks.setdefault(key, (Future(), record.folder_bytes))
        _networks.move_to_end(key)
        while is_new and len(_networks) > 1 and _overfull(mine.settings.max_cached_model_bytes):
            _networks.popitem(last=False)
    if is_new:
        try:
            from webbamt.core.io.model_file import loads

            future.set_result(loads(mine.storage.read(key)))
        except Exception as error:
            with _lock:
                _networks.pop(key, None)
            future.set_exception(error)
    return future.result()


def _overfull(limit: int) -> bool:
    return len(_networks) > MOST_NETWORKS or sum(size for _, size in _networks.values()) > limit
