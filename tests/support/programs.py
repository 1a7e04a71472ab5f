"""Programs that some tests start."""

import os
import shutil
from pathlib import Path

import pytest


def need(name):
    """The path of a program. Without it the test skips, except in CI, where it fails."""
    # Debian keeps these off PATH.
    servers = ["/usr/sbin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, servers)]))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path
