import pytest
import redis
from kombu.exceptions import OperationalError

from tests.support.jobs import TINY, ended, start, workspace
from tests.support.servers import redis_server, self_signed
from tests.support.service import WINDOWS, running_service
from webbamt.app.broker import Broker, EmbeddedTransport
from webbamt.app.settings import Settings


def test_the_embedded_broker_uses_the_transport_that_polls_often(tmp_path):
    broker = Broker(Settings(data_dir=tmp_path))
    broker.prepare()
    broker.send("main")
    assert broker.waiting("main") == 1
    assert isinstance(broker.celery().connection_for_read().transport, EmbeddedTransport)


def test_jobs_run_in_an_oddly_named_folder_beside_another_programs_celery(tmp_path, monkeypatch):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", f"sqla+sqlite:///{tmp_path}/theirs.sqlite")
    for name in ("CONFIG_MODULE", "LOADER"):
        monkeypatch.setenv(f"CELERY_{name}", "their_project.celery")
    folder = tmp_path / "a%20b;c?d=e#f+g@h [é]".replace("?", "" if WINDOWS else "?")
    with running_service(folder, **TINY) as server:
        mine = workspace(server.backend)
        record = ended(mine, start(mine, "echo"))
        assert (folder / "data/files" / record.key("claim")).exists()
        assert server.client.get("/readyz").is_success
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("named", "query", "accepted"),
    [
        ("127.0.0.1", "", False),
        ("127.0.0.2", "?ssl_ca_certs={}", False),
        ("127.0.0.1", "?ssl_ca_certs={}", True),
    ],
    ids=["unknown issuer", "another host", "right"],
)
def test_the_password_goes_only_to_a_server_with_the_right_certificate(tmp_path, named, query, accepted):
    certificate, key = self_signed(tmp_path, named)
    with redis_server((certificate, key)) as server:
        broker = Broker(Settings(data_dir=tmp_path, broker_url=server.url + query.format(certificate)))
        if accepted:
            broker.send("main")
            assert broker.waiting("main") == 1
        else:
            with pytest.raises(OperationalError, match="certificate verify failed"):
                broker.send("main")
            with redis.Redis.from_url(server.url, ssl_cert_reqs="none") as witness:
                calls = witness.info("commandstats")
            assert sum(calls.get(f"cmdstat_{name}", {"calls": 0})["calls"] for name in ("auth", "hello")) == 1
