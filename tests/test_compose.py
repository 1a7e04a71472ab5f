"""The commands, settings and health checks of the Docker files, as plain processes."""

import json
import re
import subprocess
import sys
import tomllib

import httpx
import yaml

from tests.support.rest import Api, orchard, rows_of
from tests.support.servers import free_port, is_listening, postgres_server, redis_server, s3_server
from tests.support.service import ROOT, Server, bearer, until
from webbamt.core.base.options import LearnOptions
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.learning import learn


def test_the_image_is_built_from_all_that_the_wheel_holds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    needed = {path.split("/")[0] for path in project["tool"]["hatch"]["build"]["only-include"]}
    needed |= {
        project["project"]["readme"],
        *project["project"]["license-files"],
        "pyproject.toml",
        "uv.lock",
    }
    assert set(re.findall(r"^!(\S+)", (ROOT / ".dockerignore").read_text(), re.M)) == needed


def test_the_services_do_the_main_job_with_files_on_s3(tmp_path):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    web, worker = services["web"], services["worker"]
    assert web["environment"] == worker["environment"]
    web_check = json.loads(
        re.search(r"HEALTHCHECK.*?CMD (\[.*?\])", (ROOT / "Dockerfile").read_text(), re.S)[1]
    )
    port = free_port()

    def here(words):
        """The arguments of a command, on loopback and on a free port."""
        return [word.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1") for word in words[1:]]

    with redis_server() as redis, postgres_server() as database, s3_server() as bucket:
        settings = {
            name.removeprefix("WEBBAMT_").lower(): re.sub(r"\$\{\w+:-(.*)\}", r"\1", value)
            for name, value in web["environment"].items()
            if name.startswith("WEBBAMT_")
        }
        assert {"database_url", "broker_url"} <= settings.keys()
        settings |= {"database_url": database.url, "broker_url": redis.url, "storage_url": bucket}
        # Two machines: they share no folder.
        front, back = Server(tmp_path / "web", **settings), Server(tmp_path / "worker", **settings)
        try:
            front.spawn(*here(web["command"]))
            back.spawn(*here(worker["command"]))
            until(lambda: is_listening(port))
            until(lambda: subprocess.run([sys.executable, *here(web_check)]).returncode == 0)
            back.command(*here(worker["healthcheck"]["test"][1:]))

            headers = bearer(front.command("token", "create"))
            api = Api(
                httpx.Client(
                    base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=300, trust_env=False
                )
            )
            options = {"preset": "classic", "bootstrap": 4}
            network = api.learn(api.upload(orchard()), **options)
            assert (
                len(rows_of(api.post(f"/networks/{network['id']}/samples", json={"rows": 50}).content)) == 50
            )
        finally:
            front.kill()
            back.kill()

    alone = learn(read_table(orchard()).table, LearnOptions(**options)).learning_report.arcs
    assert {(arc["from"], arc["to"], arc["presence"]) for arc in network["arcs"]} == {
        (arc.parent, arc.child, arc.presence) for arc in alone
    }
    assert "signin#" not in front.log.read_text()
