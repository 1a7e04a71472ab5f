"""What each release stored still opens, and means the same."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.rest import Api
from tests.support.service import local_service


def holds(now, then):
    """Whether a reply has all that it had. It may have gained fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, rel=1e-3, abs=0.011) if isinstance(then, float) else then)


@pytest.mark.parametrize("archive", sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def test_a_data_folder_opens_whole(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    with local_service(tmp_path / "data") as service:
        api = Api(service.client)
        for path, reply in expected["replies"].items():
            assert holds(api.get(path).json(), reply), path
        for network, rows in expected["samples"].items():
            assert holds(api.get(f"/networks/{network}/samples?rows=20&seed=1&format=json").json(), rows)
        (report,) = (path for path in expected["replies"] if path.endswith("/report"))
        assert api.post(f"{report}?wait=300").json()["result"]["safety"]["rows"] > 0
        (dataset,) = api.get("/datasets").json()["items"]
        assert api.learn(dataset, preset="classic")["rows"] == dataset["rows"]
