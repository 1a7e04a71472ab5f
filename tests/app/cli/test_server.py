import socket

import pytest
from click.testing import CliRunner

from tests.support.service import running_service
from webbamt.app import address
from webbamt.app.backend import Backend
from webbamt.app.cli import main
from webbamt.app.services import accounts, tokens
from webbamt.app.settings import Settings


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("webbamt.app.logs.start_logging", lambda settings: None)
    monkeypatch.setattr("signal.signal", lambda number, handler: None)

    def run(*arguments, **settings):
        settings = {"data_dir": tmp_path / "data"} | settings
        return CliRunner().invoke(
            main, arguments, env={f"WEBBAMT_{k.upper()}": str(v) for k, v in settings.items()}
        )

    return run


def test_users_tokens_backup_and_restore(run, tmp_path):
    link = run("user", "add", "Ada", public_url="https://bayes.example.org").output
    assert link.startswith("https://bayes.example.org/signin#")
    assert "is taken" in run("user", "add", "ada").output
    assert "no user named 'bo'" in run("token", "create", "--user", "bo").output
    owners, adas = (
        run("token", "create", *whose).output.removesuffix("\n") for whose in ([], ["--user", "ada"])
    )
    assert run("token", "revoke", run("token", "list").output.split()[0]).exit_code == 0

    assert run("backup", str(tmp_path / "backup.zip")).exit_code == 0
    assert run("restore", str(tmp_path / "backup.zip"), data_dir=tmp_path / "new").exit_code == 0
    backend = Backend(Settings(data_dir=tmp_path / "new"))
    assert tokens.identify(backend, "api", owners) is None
    assert tokens.identify(backend, "api", adas).name == "ada"
    assert accounts.sign_in_by_link(backend, link.strip().partition("#")[2])[0].name == "ada"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_tokens": "many"}, "WEBBAMT_MAX_TOKENS"),
        ({"public_url": "https://example.org/bayes"}, "no path"),
        ({"database_url": "mysql://localhost/db"}, "WEBBAMT_DATABASE_URL"),
        ({"broker_url": "localhost:6379"}, "WEBBAMT_BROKER_URL"),
        ({"storage_url": "ftp://localhost/files"}, "WEBBAMT_STORAGE_URL"),
        ({"database_url": "postgresql://user:secret@/db?host=/no/such/folder"}, "database cannot be used"),
    ],
)
def test_a_bad_setting_is_named(run, settings, cause):
    result = run("token", "create", **settings)
    assert (result.exit_code, cause in result.output, "secret" in result.output) == (1, True, False)


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in run("serve", "--port", str(taken.getsockname()[1])).output


def test_a_link_names_only_a_service_that_runs(run, tmp_path):
    with running_service(tmp_path, workers=0) as server:
        assert run("user", "link").output.startswith(f"{server.url}/signin#")
        for port in (1, 2):
            with address.published(server.settings, f"http://127.0.0.1:{port}"):
                pass
        assert len(list(tmp_path.glob("data/addresses/*.url"))) == 2
        assert run("user", "link").output.startswith(f"{server.url}/signin#")
    stopped = run("user", "link")
    assert stopped.stdout.startswith("http://127.0.0.1:8000/signin#")
    assert "no service is running" in stopped.stderr
