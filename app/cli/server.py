"""The commands that run and look after the service. Each imports what it needs, so that help is quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from webbamt.app.settings import Settings

if TYPE_CHECKING:
    from webbamt.app.backend import Backend
    from webbamt.app.db.models import User


@contextmanager
def _settings() -> Iterator[Settings]:
    """The settings from the environment. A database that cannot be used ends the command with a message."""
    from sqlalchemy.exc import ArgumentError, DBAPIError

    from webbamt.app.logs import start_logging

    settings = Settings()
    start_logging(settings)
    try:
        yield settings
    except (ArgumentError, DBAPIError) as error:
        raise click.ClickException(f"The database cannot be used: {getattr(error, 'orig', error)}") from error


@contextmanager
def _backend() -> Iterator["Backend"]:
    from webbamt.app.backend import Backend

    with _settings() as settings:
        yield Backend.migrated(settings)


def _user(backend: "Backend", name: str | None) -> "User":
    from webbamt.app.services import accounts

    owner = accounts.owner(backend)
    return owner if name is None else accounts.named(backend, name)


def _print_link(backend: "Backend", user: "User") -> None:
    from webbamt.app import address
    from webbamt.app.services import accounts

    settings = backend.settings
    running = address.find(settings)
    click.echo(settings.link(accounts.sign_in_path(backend, user), running))
    if not (running or settings.public_url):
        click.echo(
            f"Note: no service is running on {settings.data_dir}, so the link names the default port. "
            "Run `webbamt serve` before it is opened.",
            err=True,
        )


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 for any.")
@click.option("--workers", default=1, show_default=True, type=click.IntRange(0), help="0 for none.")
def serve(host: str, port: int, workers: int) -> None:
    """Run the web app and its workers, and print a sign-in link."""
    with _settings() as settings:
        from webbamt.app import server

        server.serve(settings, host, port, workers, click.echo)


@click.command()
def worker() -> None:
    """Run one more worker, on this or another machine."""
    from webbamt.app.jobs.launch import become_worker

    with _backend() as backend:
        backend.storage.check()
        backend.engine.dispose()
    become_worker()


@click.command()
def check() -> None:
    """Fail unless the database, the file store and the broker can be reached."""
    from webbamt.app.backend import Backend

    with _settings() as settings:
        Backend(settings).check()


@click.group()
def user() -> None:
    """Add and list users, and print sign-in links."""


@user.command("add")
@click.argument("name")
def add_user(name: str) -> None:
    """Create an account and print its sign-in link."""
    from webbamt.app.services import accounts

    with _backend() as backend:
        _print_link(backend, accounts.add(backend, name))


@user.command()
@click.argument("name", required=False)
def link(name: str | None) -> None:
    """Print a new sign-in link, the owner's by default. It also lets a user replace a lost password."""
    with _backend() as backend:
        _print_link(backend, _user(backend, name))


@user.command("list")
def list_users() -> None:
    """Print the name of every user."""
    from webbamt.app.services import accounts

    with _backend() as backend:
        for found in accounts.everyone(backend, accounts.owner(backend)):
            click.echo(found.name)


@click.group()
def token() -> None:
    """Create, list and revoke API tokens."""


whose = click.option("--user", "user_name", metavar="NAME", help="Whose token; the owner's by default.")


@token.command("create")
@whose
@click.option("--name", default="command line", help="What the token is for.")
def create_token(user_name: str | None, name: str) -> None:
    """Print a new API token and nothing else."""
    from webbamt.app.services import tokens

    with _backend() as backend:
        click.echo(tokens.create(backend, _user(backend, user_name), name)[1])


@token.command("list")
@whose
def list_tokens(user_name: str | None) -> None:
    """Print the id, date and name of each token."""
    from webbamt.app.services import tokens

    with _backend() as backend:
        for found in tokens.of(backend, _user(backend, user_name)):
            click.echo(f"{found.id}  {found.created_at:%Y-%m-%d}  {found.name!r}")


@token.command("revoke")
@click.argument("id")
@whose
def revoke_token(id: str, user_name: str | None) -> None:
    """Revoke the token with this id."""
    from webbamt.app.services import tokens

    with _backend() as backend:
        tokens.revoke(backend, _user(backend, user_name), id)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write all users, records and files to one zip file. The service may keep running."""
    from webbamt.app.services.backup import back_up

    with _backend() as backend:
        click.echo(f"Wrote {back_up(backend, file)} records to {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill a new data folder or database from a backup."""
    from webbamt.app.backend import Backend
    from webbamt.app.services import backup

    with _settings() as settings:
        click.echo(f"Restored {backup.restore(Backend(settings), file)} records.")
