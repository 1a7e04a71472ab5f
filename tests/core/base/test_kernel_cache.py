import os
import shutil
import subprocess
import sys

import pytest

from tests.support.service import ROOT

KERNEL = "from webbamt.core.base.compute import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
RUN = "from webbamt.core.outer import outer; print(outer(), outer.stats.cache_hits.total())"


@pytest.mark.parametrize("cache_folder", ["", "kernels"], ids=["beside the code", "NUMBA_CACHE_DIR"])
@pytest.mark.slow
def test_a_change_in_a_called_kernel_takes_effect_and_leaves_no_stale_file(tmp_path, cache_folder):
    core = tmp_path / "webbamt/core"
    shutil.copytree(ROOT / "core/base", core / "base", ignore=shutil.ignore_patterns("__pycache__"))
    (core / "deep").mkdir()
    (core.parent / "__init__.py").touch()
    (core / "outer.py").write_text(
        KERNEL.format("from webbamt.core.deep.inner import inner", "outer", "10 * inner()")
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": cache_folder, "PYTHONPATH": str(tmp_path)}

    def result_and_cache_hits(inner):
        (core / "deep/inner.py").write_text(KERNEL.format("\n" * inner, "inner", inner))
        printed = subprocess.check_output([sys.executable, "-c", RUN], cwd=tmp_path, env=environment)
        return tuple(map(int, printed.split()))

    assert result_and_cache_hits(inner=1) == (10, 0)
    assert result_and_cache_hits(inner=2) == (20, 0)
    assert result_and_cache_hits(inner=2) == (20, 1)
    assert len(list((tmp_path / (cache_folder or "webbamt")).rglob("*.nb[ic]"))) == 4
