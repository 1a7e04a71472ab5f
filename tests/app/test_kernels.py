import os

from webbamt.app.kernels import choose_cache
from webbamt.app.settings import Settings


def test_a_read_only_install_keeps_its_kernels_in_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    for writable, expected in ((True, None), (False, str(tmp_path / "kernels"))):
        monkeypatch.setattr(os, "access", lambda path, mode, answer=writable: answer)
        choose_cache(Settings(data_dir=tmp_path))
        assert os.environ.get("NUMBA_CACHE_DIR") == expected
