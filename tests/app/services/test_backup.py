import io
import zipfile

import pytest

from tests.support.jobs import TINY, ended, now, start, workspace
from tests.support.servers import postgres_server
from tests.support.service import local_backend
from webbamt.app.backend import Backend
from webbamt.app.db.models import Dataset, Network
from webbamt.app.errors import Conflict
from webbamt.app.services import backup, tokens
from webbamt.app.settings import Settings
from webbamt.core.base.errors import InputError


@pytest.fixture
def mine(tmp_path):
    with local_backend(tmp_path / "first", **TINY) as backend:
        yield workspace(backend)


def upload(mine):
    return ended(mine, mine.create(Dataset, "таблица", "copy", {}, upload=io.BytesIO(b"a,b")))


def test_a_backup_moves_everything_to_postgresql_and_back(mine, tmp_path):
    dataset = upload(mine)
    network = ended(mine, mine.create(Network, "n", "echo", {"label": "a\0b"}, parent=dataset))
    secret = tokens.create(mine.backend, mine.user, "script")[1]
    mine.backend.broker.paused = True
    mine.backend.broker.join()
    waiting = start(mine, "echo")
    assert backup.back_up(mine.backend, tmp_path / "one.zip") == 3

    with postgres_server() as postgres:
        between = Backend(Settings(data_dir=tmp_path / "second", database_url=postgres.url))
        backup.restore(between, tmp_path / "one.zip")
        assert workspace(between).change(dataset, name="a\0b")
        backup.back_up(between, tmp_path / "two.zip")
        between.engine.dispose()
    backup.restore(Backend(Settings(data_dir=tmp_path / "third")), tmp_path / "two.zip")

    with local_backend(tmp_path / "third", **TINY) as backend:
        restored = workspace(backend)
        assert tokens.identify(backend, "api", secret).id == restored.user.id == mine.user.id
        assert restored.storage.read(now(restored, dataset).key("copy")) == b"a,b"
        assert (now(restored, network).result, now(restored, network).parent_id) == (
            network.result,
            dataset.id,
        )
        backend.broker.resume()
        assert now(restored, waiting).status == "ready"


def test_a_record_deleted_during_the_backup_is_left_out(mine, tmp_path, monkeypatch):
    dataset = upload(mine)
    ended(mine, mine.create(Network, "n", "echo", {}, parent=dataset))
    keys = mine.storage.keys

    def list_then_delete(folder):
        found = keys(folder)
        if folder == dataset.id:
            mine.delete(dataset)
        return found

    monkeypatch.setattr(mine.storage, "keys", list_then_delete)
    backup.back_up(mine.backend, tmp_path / "backup.zip")
    assert backup.restore(Backend(Settings(data_dir=tmp_path / "second")), tmp_path / "backup.zip") == 1


def test_restoring_never_overwrites_and_can_be_tried_again(mine, tmp_path):
    upload(mine)
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    backup.back_up(mine.backend, good)
    with pytest.raises(Conflict, match="never overwrites"):
        backup.restore(mine.backend, good)

    fresh = Backend(Settings(data_dir=tmp_path / "second"))
    bad.write_bytes(good.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        backup.restore(fresh, bad)
    bad.write_bytes(good.read_bytes())
    with zipfile.ZipFile(bad, "a") as archive:
        archive.writestr("files/../outside", "x")
    with pytest.raises(InputError, match="damaged"):
        backup.restore(fresh, bad)
    assert not (tmp_path / "second" / "outside").exists()
    assert backup.restore(fresh, good) == 1
