import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
# A shell's background job inherits an ignored Ctrl-C, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)

BROWSER = Path(__file__).with_name("browser")
# What starts a server: these functions of tests/support, and fixtures with these names.
SERVER_STARTERS = {"running_service", "Server", "redis_server", "postgres_server", "s3_server"}
SERVER_FIXTURES = {"server", "postgres"}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if BROWSER in item.path.parents:
            item.add_marker("browser")
        elif isinstance(item, pytest.Function) and (
            SERVER_STARTERS & {*item.function.__code__.co_names} or SERVER_FIXTURES & {*item.fixturenames}
        ):
            item.add_marker("service")
