import os

from webbamt import core
from webbamt.app.kernels import choose_cache
from webbamt.app.settings import Settings


def test_a_read_only_install_keeps_its_kernels_in_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    (tmp_path / "writable").mkdir()
    (tmp_path / "closed").touch()  # Not even root can make a folder inside a file.
    for install, expected in (("writable", None), ("closed", str(tmp_path / "kernels"))):
        monkeypatch.setattr(core, "__file__", str(tmp_path / install / "__init__.py"))
        choose_cache(Settings(data_dir=tmp_path))
        assert os.environ.get("NUMBA_CACHE_DIR") == expected
