"""The command's arguments and standard streams, which only a process of its own can show."""

import json
import os
import subprocess

import pytest

from tests.support.rest import RAIN_BIF
from tests.support.service import WEBBAMT

pytestmark = pytest.mark.slow


def test_redirected_text_is_utf8_with_plain_line_ends_whatever_the_code_page():
    table = "город,名前\nМосква,1.5\nОмск,2.5\n".encode()
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*WEBBAMT, "inspect", "-"], input=table, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "\nгород " in done.stdout.decode()
    assert b"\r" not in done.stdout


def test_a_label_is_not_taken_for_a_variable(tmp_path):
    (tmp_path / "garden.bif").write_bytes(RAIN_BIF.replace(b"wet", b'"$PATH"'))
    command = [*WEBBAMT, "query", tmp_path / "garden.bif", "-t", "rain", "-e", "grass=$PATH"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert answer["marginals"]["rain"]["probabilities"]["yes"] == pytest.approx(0.18 / (0.18 + 0.24))


def test_a_reader_that_has_had_enough_ends_the_command_quietly(tmp_path):
    (tmp_path / "garden.bif").write_bytes(RAIN_BIF)
    command = [*WEBBAMT, "sample", tmp_path / "garden.bif", "-n", "1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"rain" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
