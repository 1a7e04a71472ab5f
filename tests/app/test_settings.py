import re

from tests.support.service import ROOT
from webbamt.app.settings import Settings


def test_the_documented_settings_are_those_that_exist():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    documented = set(re.findall(r"^\| `WEBBAMT_(\w+)`", page, re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields} | {"THREADS"}
