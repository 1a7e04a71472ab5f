from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.support.rest import RAIN_BIF
from webbamt.app.db.models import Network, new_id
from webbamt.app.services.loaded import load
from webbamt.core.io import model_file
from webbamt.core.io.formats.importing import read_network

MODEL = model_file.dumps(read_network(RAIN_BIF))


def workspace(read, room=10**9):
    return SimpleNamespace(
        storage=SimpleNamespace(read=read), settings=SimpleNamespace(max_cached_model_bytes=room)
    )


def record():
    return Network(folder=new_id(), folder_bytes=100)


def test_callers_share_one_reading_of_the_file():
    reads = []
    mine, wanted = workspace(lambda key: reads.append(key) or MODEL), record()
    with ThreadPoolExecutor(8) as pool:
        networks = set(pool.map(lambda _: load(mine, wanted), range(32)))
    assert (len(networks), len(reads)) == (1, 1)


def test_the_least_recently_used_network_makes_room():
    mine, (a, b, c) = workspace(lambda key: MODEL, room=200), (record(), record(), record())
    first, second = load(mine, a), load(mine, b)
    load(mine, a), load(mine, c)
    assert load(mine, a) is first
    assert load(mine, b) is not second


def test_a_failed_reading_is_not_remembered():
    def down(key):
        raise OSError("The store is down.")

    wanted = record()
    with pytest.raises(OSError, match="down"):
        load(workspace(down), wanted)
    assert len(load(workspace(lambda key: MODEL), wanted).schema) == 2
