"""Redis, PostgreSQL and S3 servers on loopback, started for a test and gone after it."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import need
from tests.support.service import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Redis:
    """Keeps nothing on disk, so a restart loses every message. `tls` is a certificate and its key."""

    def __init__(self, tls=None):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.arguments = ["--port", str(self.port)]
        if tls:
            self.url = f"rediss://:secret@127.0.0.1:{self.port}/0"
            self.arguments = ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
            self.arguments += ["--tls-cert-file", tls[0], "--tls-key-file", tls[1], "--requirepass", "secret"]

    def start(self):
        command = [need("redis-server"), "--bind", "127.0.0.1", "--save", "", *self.arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(lambda: is_listening(self.port))

    def flush(self):
        import redis

        with redis.Redis.from_url(self.url) as connection:
            connection.flushall()

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def redis_server(tls=None):
    server = Redis(tls)
    server.start()
    try:
        yield server
    finally:
        server.kill()


def self_signed(folder, address):
    """The paths of a certificate for an IP address, and of its key."""
    certificate, key = folder / f"{address}.crt", folder / f"{address}.key"
    command = [need("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"]
    command += ["-addext", f"subjectAltName=IP:{address}", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


class Postgres:
    """`url` is that of an empty database."""

    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"postgresql://webbamt@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "webbamt", "--encoding=UTF8", "--no-locale")

    def _run(self, program, *arguments):
        command = [need(program), "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k {self.folder} -F")

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def postgres_server():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def pgbouncer(postgres):
    """Gives a URL at which all clients' transactions take turns on one connection to the database."""
    port, settings = free_port(), postgres.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={postgres.port} user=webbamt\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
    )
    process = subprocess.Popen([need("pgbouncer"), "--quiet", settings], user=postgres.user)
    try:
        until(lambda: is_listening(port))
        yield f"postgresql://webbamt@127.0.0.1:{port}/postgres"
    finally:
        process.kill()
        process.wait()


@contextmanager
def s3_server():
    """Gives the URL of a folder in a new bucket. It names keys, region and endpoint, so none is looked up."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    import httpx
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = "{}:{}".format(*server.get_host_and_port())
        httpx.put(f"http://{endpoint}/bucket", trust_env=False).raise_for_status()
        yield f"s3://key:secret@bucket/files?region=us-east-1&scheme=http&endpoint_override={endpoint}"
    finally:
        server.stop()
