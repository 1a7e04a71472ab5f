import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from tests.support.jobs import TINY, ended, start, workspace
from tests.support.servers import pgbouncer, postgres_server
from tests.support.service import local_backend
from webbamt.app.backend import Backend
from webbamt.app.db.models import Base
from webbamt.app.errors import Conflict
from webbamt.app.settings import Settings


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server


def test_the_migrations_build_the_tables_of_the_models(tmp_path):
    with Backend.migrated(Settings(data_dir=tmp_path)).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_later_release_is_left_alone(tmp_path):
    with Backend.migrated(Settings(data_dir=tmp_path)).engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(Conflict, match="later release"):
        Backend.migrated(Settings(data_dir=tmp_path))


def shown(backend, setting):
    with backend.engine.connect() as connection:
        return connection.exec_driver_sql(f"SHOW {setting}").scalar()


def test_jobs_run_through_pgbouncer(postgres, tmp_path):
    with pgbouncer(postgres) as url:
        for _ in range(2):  # The second client meets whatever the first left on the shared connection.
            with local_backend(tmp_path, database_url=url, **TINY) as backend:
                mine = workspace(backend)
                assert {ended(mine, start(mine, "echo")).status for _ in range(8)} == {"ready"}
                assert shown(backend, "idle_in_transaction_session_timeout") == "30s"


def test_options_in_the_url_reach_postgresql(postgres, tmp_path):
    with Backend(Settings(data_dir=tmp_path, database_url=postgres.url)).engine.begin() as connection:
        connection.exec_driver_sql("CREATE SCHEMA ours")
    with local_backend(tmp_path, database_url=f"{postgres.url}?options=-csearch_path=ours") as backend:
        assert "records" in inspect(backend.engine).get_table_names(schema="ours")
        assert shown(backend, "idle_in_transaction_session_timeout") == "30s"


def test_deleted_files_wait_for_a_job_on_postgresql_too(postgres, tmp_path):
    with local_backend(tmp_path, database_url=postgres.url, **TINY) as backend:
        mine = workspace(backend)
        needed, other = (ended(mine, start(mine, "echo")) for _ in range(2))
        backend.broker.join()
        backend.broker.paused = True
        waiting = start(mine, "echo", table=needed.key("claim"), label="\0")
        mine.delete(needed)
        mine.delete(other)
        assert mine.storage.keys("") == [needed.key("claim")]
        mine.delete(waiting)
        assert mine.storage.keys("") == []
